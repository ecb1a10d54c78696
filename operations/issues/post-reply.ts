// Runtree's reply to a person's comment is a job, since the jobs of one run are done one at a time.
// Several triggers and the poll may each want the same reply at once, and it is posted once.
import { ForgeError, type Thread } from '../../domain/forge/forge';
import { RunFault } from '../../domain/run/failure';
import { asSourced } from '../../domain/run/stored';
import type { Job, JobResult } from '../../store/jobs';
import { loadRun } from '../../store/runs';
import { commentOnce } from '../publishing/notice';
import type { Services } from '../services';
import { forgeOf } from '../work/repository';

/** They span ten minutes, after which a reply would be out of place. */
const MAX_TRIES = 8;

export interface ReplyToPost {
  thread: Thread;
  marker: string;
  text: string;
}

export async function postReply(services: Services, { ownerId, data, tries }: Job): Promise<JobResult> {
  const { thread, marker, text } = data as ReplyToPost;
  const root = await loadRun(services.db, ownerId);
  // The run has been deleted.
  if (root.type === 'unresolved') return { next: 'done' };
  try {
    const forge = await forgeOf(services, asSourced(root));
    if (forge) await commentOnce(forge, thread, marker, text);
  } catch (error) {
    if (!(error instanceof ForgeError || error instanceof RunFault)) throw error;
    if (error instanceof ForgeError && error.isTemporary && tries < MAX_TRIES) return { next: 'retry' };
    services.log.warn({ runId: ownerId, error: error.message }, 'A reply could not be posted');
  }
  return { next: 'done' };
}
