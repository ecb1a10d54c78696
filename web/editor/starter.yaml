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
    prove: npm test
    next: { succeeded: review, failed: fix, findings: fix }
  review:
    kind: human
    message: Keep the change?
    next: { approve: keep, rework: fix, reject: drop }
  keep: { kind: end, requires: [test, review] }
  drop: { kind: end, status: cancelled }
