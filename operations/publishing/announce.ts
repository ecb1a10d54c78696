// Records what has reached the remote or the forge, and says so in the log.
import type { PullRequest } from '../../domain/forge/forge';
import type { PullRequestAddress } from '../../domain/publishing/publication';
import type { StoredRun } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import { recordPullRequest, recordPush } from '../../store/publications';
import { lockRun } from '../../store/runs';
import type { Services } from '../services';
import { tellRunAndRoot } from './notice';

export function announcePush(
  services: Services,
  run: StoredRun,
  commit: string,
  branch: string,
): Promise<void> {
  const text = `Pushed ${commit.slice(0, 8)} to ${branch}`;
  return announce(services, run, 'pushed', text, (tx) => recordPush(tx, run, branch));
}

export async function announcePullRequest(
  services: Services,
  run: StoredRun,
  { number, url }: PullRequest,
): Promise<{ pullRequest: PullRequestAddress }> {
  const pullRequest = { number, url };
  await announce(services, run, 'proposed', `Pull request: ${url}`, (tx) =>
    recordPullRequest(tx, run, pullRequest),
  );
  return { pullRequest };
}

async function announce(
  { db }: Services,
  run: StoredRun,
  step: string,
  text: string,
  record: (tx: Db) => Promise<void>,
): Promise<void> {
  await db.$transaction(async (tx) => {
    await lockRun(tx, run.id);
    await record(tx);
    await tellRunAndRoot(tx, run, step, text);
  });
}
