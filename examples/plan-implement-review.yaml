name: plan-implement-review
description: A person approves the plan. The code must then satisfy the linter, the tests and a reviewing agent.
inputs:
  goal: { type: string }
budget: { usd: 20 }
nodes:
  plan:
    kind: agent
    readOnly: true
    prompt: 'Write a short plan for this: ${{ inputs.goal }}'
    maxVisits: 3
    next: approval
  approval:
    kind: human
    message: ${{ nodes.plan.output }}
    timeout: 3d
    next: { approve: implement, rework: plan, reject: drop, timeout: drop }
  implement:
    kind: agent
    prompt: |
      Carry out this plan:
      ${{ nodes.plan.output }}
      ${{ nodes.review.visits > 0 ? "The last review said: " + nodes.review.output.reason : "" }}
    maxVisits: 5
    next: checks
  checks:
    kind: workflow
    parallel:
      lint: { kind: gate, run: npm run lint }
      tests: { kind: gate, prove: npm test, protect: [package.json] }
    next: { succeeded: review, failed: implement }
  review:
    kind: agent
    readOnly: true
    prompt: 'Review `git diff $RUNTREE_BASE_COMMIT`. Its goal: ${{ inputs.goal }}'
    output:
      type: object
      properties:
        verdict: { enum: [accept, revise] }
        reason: { type: string }
      required: [verdict, reason]
    next: accepted
  accepted:
    kind: gate
    if: nodes.review.output.verdict == "accept"
    message: The reviewer asks for changes
    next: { succeeded: done, failed: implement }
  # The person saw only the plan, so the end names what must have passed on the code.
  done: { kind: end, requires: [lint, tests, review] }
  drop: { kind: end, status: cancelled, message: The plan was not approved }
