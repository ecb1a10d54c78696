// Decides an approval from a chat.
import { isBatchApproval } from '../../domain/batch/ticking';
import type { Message } from '../../domain/channel/message';
import { briefMessage } from '../../domain/channel/run-messages';
import { conflict } from '../../domain/common/refusal';
import { nameOfChoice } from '../../domain/run/candidates';
import { readRun } from '../../store/runs';
import { reportOn } from '../notifications/compose';
import { audited } from '../people/audit';
import type { Requester } from '../runs/accept';
import type { Services } from '../services';
import { decide } from '../workflows/decide';

export async function choose(
  services: Services,
  requester: Requester,
  chosen: { id: string; index: number } | undefined,
): Promise<Message> {
  const run = chosen && (await readRun(services.db, requester, chosen.id));
  const choice = run?.spec.type === 'human' ? run.spec.choices[chosen?.index ?? -1] : undefined;
  if (!run || choice === undefined) throw conflict('This button belongs to no approval.');
  // With the commit, a batch lands all that the message has listed, or refuses.
  const commit = (isBatchApproval(run) && run.commit) || undefined;

  await audited(services, requester, { action: 'Decide a human run', details: { choice } }, () =>
    decide(services, requester, run.id, { choice, commit }),
  );
  const report = await reportOn(services, requester, run.id);
  return {
    ...briefMessage(report, 'Decided'),
    text: `${requester.name} chose ${nameOfChoice(report.run.spec, choice)}.`,
  };
}
