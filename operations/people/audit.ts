import type { AuditEntry, AuditQuery, AuditedAction } from '../../domain/people/audit';
import type { Scope } from '../../domain/common/shapes';
import type { Page } from '../../domain/common/page';
import { Refusal } from '../../domain/common/refusal';
import { confirmAudit, type AuditedActor, recordAudit, selectAudit, withdrawAudit } from '../../store/audit';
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

export function listAudit({ db }: Services, scope: Scope, query: AuditQuery): Promise<Page<AuditEntry>> {
  return selectAudit(db, scope, query);
}
