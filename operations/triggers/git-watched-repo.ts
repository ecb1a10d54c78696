import { RunFault } from '../../domain/run/failure';
import { ForgeError, isOwnText, type PullRequest } from '../../domain/forge/forge';
import type { Project } from '../../domain/project/project';
import { conflict, Refusal } from '../../domain/common/refusal';
import { inProject } from '../../domain/secret/limits';
import type { Declined } from '../../domain/trigger/delivery';
import type { CommentMade } from '../../domain/trigger/git-event';
import { branchMatcher, instructionIn, isAmong, pathMatcher } from '../../domain/trigger/git-filters';
import type { Forge } from '../../integrations/forges/forge';
import { type Remote, resolveRef } from '../../integrations/git/remote';
import type { StoredTrigger } from '../../store/triggers';
import { projectForge, projectRemote } from '../projects/remote';
import type { Services } from '../services';

/** The event should start no work. The message is for the delivery log. */
class EventDeclined extends Error {}

export function declineUnless(condition: unknown, reason: string): asserts condition {
  if (!condition) throw new EventDeclined(reason);
}

/** A permanent fault is thrown as a `Refusal`, which fails the delivery without retries. */
export function declineOrThrow(error: unknown): Declined {
  if (error instanceof EventDeclined) return { declined: error.message };
  const isPermanent =
    (error instanceof ForgeError && !error.isTemporary) ||
    (error instanceof RunFault && error.failure.code !== 'repo_unreachable');
  throw isPermanent ? new Refusal('conflict', error.message) : error;
}

/** A project's repository as one git trigger watches it. The `require` methods decline the event. */
export class WatchedRepo {
  constructor(
    readonly services: Services,
    readonly trigger: StoredTrigger<'git'>,
    readonly project: Project,
  ) {}

  remote(): Promise<Remote> {
    return projectRemote(this.services, inProject(this.trigger, this.project), this.project);
  }

  async forge(): Promise<Forge> {
    const forge = await projectForge(this.services, inProject(this.trigger, this.project), this.project);
    if (!forge) throw conflict(`The project ${this.project.name} has no forge with a token. Set its forge.`);
    return forge;
  }

  async baseBranch(): Promise<string> {
    return (await resolveRef(await this.remote(), this.project.baseBranch)).name.replace('refs/heads/', '');
  }

  /** The branches on which a push or failed checks count. */
  async watchedBranches(): Promise<(branch: string) => boolean> {
    if (this.trigger.branches.length > 0) return branchMatcher(this.trigger.branches);
    const base = await this.baseBranch();
    return (branch) => branch === base;
  }

  async requireWriter(user: string | null): Promise<void> {
    const forge = await this.forge();
    declineUnless(
      user && (await forge.mayWrite(user)),
      `${user ?? 'The sender'} has no write access to ${forge.repository}.`,
    );
  }

  /** Returns the comment's instruction, if its author has write access. */
  async requireCommand({ body }: CommentMade, author: string | null): Promise<string> {
    declineUnless(!isOwnText(body), "The comment is Runtree's own.");
    const instruction = instructionIn(body, this.trigger.command);
    declineUnless(instruction !== undefined, `No line of the comment begins with ${this.trigger.command}.`);
    await this.requireWriter(author);
    return instruction;
  }

  async requireOpenPullRequest(number: number): Promise<PullRequest> {
    const pull = await (await this.forge()).readPullRequest(number);
    declineUnless(pull.state === 'open', `The pull request is ${pull.state}.`);
    declineUnless(
      !pull.fromFork || (await (await this.forge()).mayWrite(pull.author)),
      `The pull request comes from a fork, and ${pull.author} has no write access.`,
    );
    return pull;
  }

  requireLabel(present: string[]): void {
    const { labels } = this.trigger;
    declineUnless(
      labels.length === 0 || present.some((label) => isAmong(labels, label)),
      `It has no label ${labels.join(' or ')}.`,
    );
  }

  /** Passes if the changed files cannot be listed. */
  async requirePath(changed: () => Promise<string[] | null>): Promise<void> {
    const { paths } = this.trigger;
    declineUnless(
      paths.length === 0 || ((await changed())?.some(pathMatcher(paths)) ?? true),
      `No changed file matches ${paths.join(', ')}.`,
    );
  }
}
