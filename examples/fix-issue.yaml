name: fix-issue
description: Fixes the linked issue, asks a person, opens the pull request, and sees it through the forge's CI.
budget: { usd: 10 }
nodes:
  fix:
    kind: agent
    prompt: Resolve the issue, with the smallest change that does it well. Add a test that fails without it.
    maxVisits: 6
    next: test
  test:
    kind: gate
    prove: npm test
    # A finding, such as that no test notices the change, goes back to the agent once.
    next: { succeeded: review, failed: fix, findings: fix }
  review:
    kind: human
    timeout: 3d
    next: { approve: ship, rework: fix, reject: drop, timeout: drop }
  # An end closes only its own body, so this one publishes and the workflow goes on.
  ship:
    kind: workflow
    nodes:
      publish: { kind: end, gitWorkflow: pull_request, retry: 2 }
    next: ci
  ci:
    kind: gate
    checks: true
    next: { succeeded: done, failed: fix }
  done: { kind: end, output: '${{ nodes.ship.output }}' }
  drop: { kind: end, status: cancelled, message: Not approved }
