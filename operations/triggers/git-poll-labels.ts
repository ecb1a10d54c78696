// Finds newly labelled issues by asking the forge.
import { wordingOf } from '../../domain/forge/issue';
import { startingLabels } from '../../domain/trigger/git';
import type { GitReport } from '../../domain/trigger/git-event';
import { pollCommands, type PolledCommands } from './git-poll-commands';
import type { WatchedRepo } from './git-watched-repo';

export interface PolledLabels {
  /** The repository and the labels. The first poll after they change reports nothing. */
  watching: string;
  labelled: string[];
  /** Those that were declined. Each poll looks at them again, since a label may go and return between two. */
  edited?: string[];
  commands?: PolledCommands;
}

export async function pollLabels(
  repo: WatchedRepo,
  earlier: Partial<PolledLabels> | undefined,
  report: (key: string, report: GitReport) => Promise<void>,
): Promise<PolledLabels> {
  const { trigger, project } = repo;
  const forge = await repo.forge();
  const labels = startingLabels(trigger);
  const watching = JSON.stringify([project.repoUrl, labels]);
  const known = earlier?.watching === watching && !project.archivedAt ? new Set(earlier.labelled) : undefined;
  const source = { polledProjectId: project.id };

  const labelled: string[] = [];
  const edited: string[] = [];
  for (const label of labels) {
    for (const issue of await forge.listLabelledIssues(label)) {
      const { number } = issue;
      const key = `${number}:${label}`;
      labelled.push(key);
      const wasEdited = earlier?.edited?.includes(key);
      if (!known || (known.has(key) && !wasEdited)) continue;

      // The issue was read first, so it is as its labeller saw it unless the forge tells of a later edit.
      const labeller = await forge.findLabeller(number, label);
      if (!labeller) {
        edited.push(key);
        if (wasEdited) continue;
        const what = `Issue #${number} may have been edited since it was labelled. Label it again`;
        await report(`${project.id}:${key}:${Date.now()}`, { event: 'ignored', what, source, sender: null });
        continue;
      }
      const { by, at } = labeller;
      await report(`${project.id}:${key}:${at}`, {
        ...{ event: 'issue_labelled', number, at, added: [{ id: at, label, by, at }] },
        ...{ wording: wordingOf(issue), source, sender: by },
      });
    }
  }
  const commands = trigger.maxFollowUps > 0 ? await pollCommands(repo, earlier?.commands, report) : undefined;
  return { watching, labelled, edited, commands };
}
