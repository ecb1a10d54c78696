import { conflict, invalid } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import type { Signal } from '../../domain/run/run';
import { linkedNodes } from '../../domain/workflow/definition';
import { suggest } from '../../domain/workflow/findings';
import { loadUnfinishedBelow } from '../../store/children';
import { setWakeDue } from '../../store/run-state';
import { lockRun, readRun } from '../../store/runs';
import { countUntakenSignals, insertSignal } from '../../store/signals';
import { tellTemporal } from '../runs/tell-temporal';
import type { Services } from '../services';

const MAX_UNTAKEN = 1000;

/** Each signal passes one gate of that name, at or below the run. One that comes early is kept. */
export async function sendSignal(
  services: Services,
  scope: Scope,
  runId: string,
  name: string,
  body: unknown,
): Promise<Signal> {
  const { db, temporal } = services;
  await readRun(db, scope, runId);

  const { signal, gateIds } = await db.$transaction(async (tx) => {
    const run = await lockRun(tx, runId);
    if (run.type !== 'workflow') {
      throw conflict(`Signals go to a workflow run, and this is a run of kind ${run.kind}.`);
    }
    const awaited = linkedNodes([run.spec.node]).flatMap(
      (node) => (node.kind === 'gate' && node.signal) || [],
    );
    if (!awaited.includes(name)) {
      throw invalid('name', `no gate of this workflow waits for "${name}". ${suggest(name, awaited)}`);
    }
    if (run.finishedAt) throw conflict(`The run has already ended as ${run.status}.`);
    if ((await countUntakenSignals(tx, runId)) >= MAX_UNTAKEN) {
      throw conflict(`The run has ${MAX_UNTAKEN} signals that no gate has taken yet.`);
    }

    const gates = (await loadUnfinishedBelow(tx, run)).filter(
      ({ spec }) => spec.type === 'signal' && spec.signal === name,
    );
    const ids = gates.map(({ id }) => id);
    await setWakeDue(tx, ids, true);
    return { signal: await insertSignal(tx, runId, name, body), gateIds: ids };
  });

  await Promise.all(gateIds.map((id) => tellTemporal(services, id, temporal.wake(id))));
  return signal;
}
