name: best-of-three
description: Three models try the same task, each until its tests pass. A person picks among those that got there, by their findings and diffs.
inputs:
  goal: { type: string }
nodes:
  candidates:
    kind: workflow
    each: [haiku, sonnet, opus]
    nodes:
      write: { kind: agent, model: '${{ item }}', prompt: '${{ inputs.goal }}', maxVisits: 3, next: test }
      test: { kind: gate, prove: npm test, next: { failed: write } }
    pick: { human: { message: Which one is best?, timeout: 3d } }
    next: done
  done: { kind: end, requires: [test] }
