name: fix-and-review
inputs:
  goal: { type: string, description: What should change? }
nodes:
  fix:
    kind: agent
    prompt: ${{ inputs.goal }}
    maxVisits: 3
    next: test
  test:
    kind: gate
    run: npm test
    next: { succeeded: review, failed: fix }
  review:
    kind: human
    message: The tests pass. Keep the change?
    next: { approve: keep, rework: fix, reject: drop }
  keep: { kind: end, requires: [test, review] }
  drop: { kind: end, status: cancelled }
