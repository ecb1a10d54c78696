import { Refusal } from '../../domain/common/refusal';
import type { Check } from '../../domain/forge/forge';
import type { StoredRun } from '../../domain/run/stored';
import { DEFAULT_MAX_FOLLOW_UPS } from '../../domain/trigger/git';
import { failedChecksText } from '../../domain/trigger/git-texts';
import { findPublished } from '../../store/publications';
import { tellRunAndRoot } from '../publishing/notice';
import type { Requester } from '../runs/accept';
import type { Services } from '../services';
import { reviseRound } from './revise';

/** For a landing that waits for the forge's checks, and so sees them fail without any trigger. */
export async function sendBackForChecks(
  services: Services,
  landing: StoredRun<'landing'>,
  checks: Check[],
): Promise<void> {
  const { db } = services;
  const { workspaceId, projectId, commit } = landing;
  const publication = await findPublished(db, landing, projectId, { commit });
  if (!publication) return;
  const requester: Requester = {
    ...{ workspaceId, userId: null, role: 'member', isInstallAdmin: false },
    ...{ name: "The forge's CI", channel: 'git' },
  };
  const request = { cause: 'checks', text: failedChecksText(checks), max: DEFAULT_MAX_FOLLOW_UPS } as const;
  try {
    await reviseRound(services, requester, publication, request);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    await tellRunAndRoot(db, landing, 'not-sent-back', `No item was sent back. ${error.message}`);
  }
}
