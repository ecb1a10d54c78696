import { locateForge, repositoryOf } from '../../domain/forge/location';
import type { Project } from '../../domain/project/project';
import { invalid } from '../../domain/common/refusal';
import type { Interpretation } from '../../domain/trigger/delivery';
import { describeGit, type GitSettings, NARROWING, SETTINGS_OF } from '../../domain/trigger/git';
import { changedPullRequest, type GitReport } from '../../domain/trigger/git-event';
import type { Db } from '../../store/database';
import { readProject } from '../../store/projects';
import { readPullRequestsNow } from '../../store/pull-requests';
import type { StoredTrigger } from '../../store/triggers';
import type { Scope } from '../../domain/common/shapes';
import type { Services } from '../services';
import { findFollowUp, startFollowUp } from './git-follow-ups';
import { MAX_GIT_HOOK_BYTES, receiveGitHook } from './git-hook';
import { findMessage, isForAgent, passToAgent } from './git-messages';
import { findWork, interpretationOf } from './git-work';
import { declineOrThrow, declineUnless, WatchedRepo } from './git-watched-repo';
import type { Kind } from './kind';

export const git: Kind<'git'> = {
  hook: {
    maxBytes: MAX_GIT_HOOK_BYTES,
    receive: receiveGitHook,
    async learn({ db }, { workspaceId }, { payload }) {
      const number = changedPullRequest(payload as GitReport);
      if (number) await readPullRequestsNow(db, workspaceId, number);
    },
  },
  defaultInputs: { text: '${{ payload.text }}' },

  async check({ db }, trigger, projectIds) {
    checkSettings(trigger);
    checkProjects(trigger, await readProjects(db, trigger, projectIds));
  },

  interpret: (services, trigger, { payload }, projectIds) =>
    interpret(services, trigger, payload as GitReport, projectIds).catch(declineOrThrow),

  start(services, firing, startAsUsual) {
    const { detail } = firing.plan;
    if (isForAgent(detail)) return passToAgent(services, firing, detail).catch(declineOrThrow);
    return detail ? startFollowUp(services, firing).catch(declineOrThrow) : startAsUsual();
  },
};

async function interpret(
  services: Services,
  trigger: StoredTrigger<'git'>,
  { source, sender, ...event }: GitReport,
  projectIds: string[],
): Promise<Interpretation> {
  declineUnless(event.event !== 'ignored', 'No git trigger starts work on this.');
  const project = (await readProjects(services.db, trigger, projectIds)).find((one) =>
    isSourceOf(one, source),
  );
  declineUnless(project, "It comes from a repository that is not one of the trigger's projects.");

  const repo = new WatchedRepo(services, trigger, project);
  if (event.event === 'checks_failed' && event.pullRequestNumber) {
    event.commit = (await (await repo.forge()).readPullRequest(event.pullRequestNumber)).commit;
  }
  const message = event.event === 'comment' && (await findMessage(repo, event, sender));
  if (message) return message;
  const followUp = await findFollowUp(repo, event, sender);
  if (followUp) return followUp;
  declineUnless(
    event.event === trigger.event,
    `The trigger waits for something else: ${describeGit(trigger)}.`,
  );
  return interpretationOf(repo, event.event, await findWork(repo, event, sender));
}

/** Compares paths only, since a forge and Runtree may know one host by different names. */
function isSourceOf(project: Project, source: GitReport['source']): boolean {
  if ('polledProjectId' in source) return source.polledProjectId === project.id;
  return (
    (locateForge(project)?.kind ?? source.forge) === source.forge &&
    repositoryOf(project).toLowerCase() === source.repository.toLowerCase()
  );
}

function readProjects(db: Db, scope: Scope, ids: string[]): Promise<Project[]> {
  return Promise.all(ids.map((id) => readProject(db, scope, id)));
}

function checkSettings(settings: GitSettings): void {
  const { event, maxFollowUps } = settings;
  const unused = NARROWING.find((name) => settings[name]?.length && !SETTINGS_OF[event].includes(name));
  if (unused) throw invalid(unused, `has no use with the event ${event}`);
  if (event === 'follow_up' && maxFollowUps === 0) {
    throw invalid('maxFollowUps', 'must be at least 1, or this trigger would never do anything');
  }
}

function checkProjects({ event, pollEvery }: GitSettings, projects: Project[]): void {
  const withoutForge = event !== 'push' && projects.find((project) => !locateForge(project));
  if (withoutForge) {
    throw invalid(
      'event',
      `needs a forge with a token, and the project ${withoutForge.name} has none. Set its forge`,
    );
  }
  const paths = projects.map((project) => repositoryOf(project).toLowerCase());
  const shared = paths.find((path, index) => paths.indexOf(path) !== index);
  if (shared && !pollEvery) {
    throw invalid(
      'projectIds',
      `has two projects on ${shared}, which a webhook cannot tell apart. Give each a trigger`,
    );
  }
}
