// What a round has been through, as counts that add up over several.

export async function tallyOf({ api, stack, user, remote, faults, jobs, interruptions }) {
  const runs = await api.all('/runs?limit=200');
  const sandboxes = runs.filter(({ containerId }) => containerId);
  const explained = interruptions.explained(runs);
  const hit = runs.filter(({ id, spec }) => explained.has(id) && spec.type === 'sandbox');
  const [{ events, warm, questions }] = await stack.sql(
    `SELECT count(*)::int AS events,
      count(DISTINCT run_id) FILTER (WHERE data ->> 'warm' = 'true')::int AS warm,
      (SELECT count(*)::int FROM messages WHERE kind = 'answer') AS questions
    FROM events WHERE run_id = ANY ($1)`,
    [runs.map(({ id }) => id)],
  );
  const cameDuringWork = ({ from }) =>
    sandboxes.some(
      ({ startedAt, finishedAt }) => new Date(startedAt) <= from && from <= new Date(finishedAt),
    );

  return {
    Faults: {
      'in all': faults.length,
      'while a sandbox was in use': faults.filter(cameDuringWork).length,
      ...countBy(faults, ({ target, kind }) => `${target} ${kind}`),
    },
    Asked: {
      jobs: jobs.length,
      batches: user.batches.length,
      decisions: user.decisions.length,
      messages: user.messages.length,
      'requests repeated': user.retries,
    },
    Done: {
      runs: runs.length,
      proofs: runs.filter(({ spec }) => spec.type === 'proof').length,
      questions,
      events,
      branches: remote.branches().length,
    },
    Sandboxes: { 'in all': sandboxes.length, warm, ...countBy(sandboxes, ({ engine }) => `on ${engine}`) },
    'Ended by a fault': {
      runs: hit.length,
      'of them tasks, which nothing retries': hit.filter(({ parentRunId }) => !parentRunId).length,
    },
  };
}

function countBy(items, nameOf) {
  const counts = {};
  for (const name of items.map(nameOf).sort()) counts[name] = (counts[name] ?? 0) + 1;
  return counts;
}

export function sumOf(tallies) {
  const sum = {};
  for (const [topic, counts] of tallies.flatMap(Object.entries)) {
    sum[topic] ??= {};
    for (const [name, count] of Object.entries(counts)) sum[topic][name] = (sum[topic][name] ?? 0) + count;
  }
  return sum;
}

export function describeTally(tally) {
  const list = (counts) => Object.entries(counts).map(([name, count]) => `${name} ${count}`);
  return Object.entries(tally)
    .map(([topic, counts]) => `  ${topic}: ${list(counts).join(', ')}`)
    .join('\n');
}
