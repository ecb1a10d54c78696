import type { AuditedAction } from '../../domain/people/audit';
import { Refusal } from '../../domain/common/refusal';
import {
  confirmAudit,
  type AuditedActor,
  recordAudit,
  selectAudit,
  selectAuditActors,
  withdrawAudit,
} from '../../store/audit';
import { onDatabase } from '../on-database';
import type { Services } from '../services';

/** The entry is written first, so that not even a crash leaves a change without one. What `act` returns is its subject. */
export async function audited<Result>(
  { db, log }: Services,
  actor: AuditedActor,
  action: AuditedAction,
  act: () => Promise<Result>,
): Promise<Result> {
  const id = await recordAudit(db, actor, { ...action, isConfirmed: false });
  const leaveUnconfirmed = (err: unknown): void => log.warn({ err, id }, 'An audit entry stays unconfirmed');
  try {
    const result = await act();
    await confirmAudit(db, id, result).catch(leaveUnconfirmed);
    return result;
  } catch (error) {
    if (error instanceof Refusal) await withdrawAudit(db, id).catch(leaveUnconfirmed);
    throw error;
  }
}

export const listAudit = onDatabase(selectAudit);
export const listAuditActors = onDatabase(selectAuditActors);
