// Only two faults may end a run: a restart of its Docker engine, and a kill of its sandbox just as it took that over.

/** Says that the machine is at fault, and nothing about the work. */
export function isInterrupted({ outcome, failure }) {
  return outcome === 'error' && ['interrupted', 'docker_unavailable'].includes(failure?.code);
}

export class Interruptions {
  /** Each has its engine and its time. By container, it has what had been `printed` and which had `exited` before it. */
  restarts = [];
  /** The ids of containers that were killed as they waited. */
  killed = new Set();

  /** The ids of the runs that were interrupted and really were hit, and of the proofs that this left without a verdict. */
  explained(runs) {
    const interrupted = runs.filter(isInterrupted);
    const hit = interrupted.filter((run) => run.spec.type === 'sandbox' && this.#hit(run));
    const proofs = interrupted.filter(
      ({ id, spec }) => spec.type === 'proof' && hit.some(({ parentRunId }) => parentRunId === id),
    );
    return new Set([...hit, ...proofs].map(({ id }) => id));
  }

  #hit({ engine, containerId, startedAt, finishedAt, failure }) {
    const wasKilled = failure.code === 'interrupted';
    if (wasKilled && this.killed.has(containerId)) return true;
    return this.restarts.some(
      (restart) =>
        restart.engine === engine &&
        restart.from <= Date.parse(finishedAt) &&
        restart.to >= Date.parse(startedAt ?? finishedAt) &&
        !(wasKilled && restart.exited.includes(containerId)),
    );
  }
}

export async function* interruptedRunsKeepLogAndWork({ api, interruptions }) {
  for (const run of (await api.all('/runs?limit=200')).filter(isInterrupted)) {
    if (run.spec.agent !== 'command') continue;
    const { length } = await api.handle(run).texts('output');
    for (const { printed } of interruptions.restarts) {
      const before = printed.get(run.containerId) ?? 0;
      if (length < before) yield `${run.id} has ${length} lines, but Docker had ${before}`;
    }
    if (run.kind === 'agent' && length > 0 && !run.changes?.files) yield `${run.id} has lost its work`;
  }
}
