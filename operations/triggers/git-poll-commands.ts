// Finds the commands on Runtree's own pull requests by asking the forge.
import { isOwnText } from '../../domain/forge/forge';
import type { FollowUpEvent, GitReport } from '../../domain/trigger/git-event';
import { instructionIn } from '../../domain/trigger/git-filters';
import type { Forge } from '../../integrations/forges/forge';
import { nullIfNotFound } from '../../integrations/forges/rest-forge';
import { selectPullRequestNumbers } from '../../store/pull-requests';
import type { WatchedRepo } from './git-watched-repo';

const MAX_PULL_REQUESTS = 100;

export interface PolledCommands {
  /** The repository and the command. The first poll after they change reports nothing. */
  watching: string;
  /** The pull requests that are asked about no more. */
  ended: number[];
  seen: string[];
}

interface Command {
  key: string;
  event: FollowUpEvent;
  sender: string;
}

export async function pollCommands(
  repo: WatchedRepo,
  earlier: Partial<PolledCommands> | undefined,
  report: (key: string, report: GitReport) => Promise<void>,
): Promise<PolledCommands> {
  const { services, trigger, project } = repo;
  const forge = await repo.forge();
  const watching = JSON.stringify([project.repoUrl, trigger.command]);
  const known = earlier?.watching === watching ? earlier : undefined;

  const ended: number[] = [];
  const commands: Command[] = [];
  for (const number of await selectPullRequestNumbers(services.db, project.id, MAX_PULL_REQUESTS)) {
    const pull = known?.ended?.includes(number)
      ? null
      : await forge.readPullRequest(number).catch(nullIfNotFound);
    if (pull?.state === 'open') commands.push(...(await commandsOn(forge, number, trigger.command)));
    else ended.push(number);
  }

  const source = { polledProjectId: project.id };
  for (const { key, event, sender } of known && !project.archivedAt ? commands : []) {
    if (!known?.seen?.includes(key)) await report(`${project.id}:${key}`, { ...event, sender, source });
  }
  return { watching, ended, seen: commands.map(({ key }) => key) };
}

async function commandsOn(forge: Forge, number: number, command: string): Promise<Command[]> {
  const isCommand = ({ body }: { body: string }): boolean =>
    !isOwnText(body) && instructionIn(body, command) !== undefined;
  const thread = { kind: 'pull_request', number } as const;
  const onLines = await forge.listLineComments(number, isCommand);
  // GitLab lists the comments on lines with the others.
  const others = (await forge.listComments(thread)).filter(
    (comment) =>
      isCommand(comment) && !onLines.some(({ id, body }) => id === comment.id && body === comment.body),
  );
  return [
    ...others.map(({ id, author, body }): Command => ({
      key: `comment:${id}`,
      event: { event: 'comment', thread, id, body },
      sender: author,
    })),
    ...onLines.map(({ id, author, asksForChanges }): Command => ({
      key: `line:${id}`,
      event: { event: asksForChanges ? 'changes_requested' : 'lines_commented', number },
      sender: author,
    })),
  ];
}
