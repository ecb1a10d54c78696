name: split-migration
description: A planner splits a migration into parts. They run three at a time and are merged.
inputs:
  migration: { type: string }
budget: { usd: 50 }
nodes:
  plan:
    kind: agent
    readOnly: true
    prompt: 'Split this migration into independent parts, each with instructions of its own: ${{ inputs.migration }}'
    output:
      type: object
      properties:
        parts: { type: array, items: { type: string }, minItems: 1, maxItems: 30 }
      required: [parts]
    retry: { attempts: 2, backoff: 1s, on: [error, failed] }
    next: parts
  parts:
    kind: workflow
    each: nodes.plan.output.parts
    concurrency: 3
    nodes:
      migrate:
        kind: agent
        prompt: 'Do only this part of a larger migration: ${{ item }}'
        retry: 2
    onConflict:
      prompt: 'Two parts of this migration changed the same lines: ${{ inputs.migration }}'
    next: test
  test:
    kind: gate
    prove: npm test
    next: { succeeded: done, failed: mend }
  mend:
    kind: agent
    prompt: The parts of a migration were merged, and the tests fail. Mend that.
    maxVisits: 2
    next: test
  done: { kind: end, requires: [test] }
