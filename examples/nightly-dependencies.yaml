name: nightly-dependencies
description: Keeps one pull request that updates outdated dependencies. A night with nothing to update pays for no model.
inputs:
  check:
    description: Prints what is outdated as a JSON object.
    default: npm outdated --json
budget: { usd: 5 }
nodes:
  outdated:
    kind: agent
    agent: command
    readOnly: true
    env: { CHECK: '${{ inputs.check }}' }
    # npm exits with 1 when it finds something, so only what it prints tells a finding from an error.
    prompt: |
      bash -c "$CHECK" > "$RUNTREE_OUTPUT"
      jq --exit-status 'has("error") | not' "$RUNTREE_OUTPUT"
    output: { type: object }
    retry: { attempts: 3, backoff: 1m }
    next: anything
  anything:
    kind: gate
    if: size(nodes.outdated.output) > 0
    message: Everything is up to date
    next: { succeeded: update, failed: nothing }
  update:
    kind: agent
    prompt: |
      Update these dependencies, and adapt the code where their interfaces have changed:
      ${{ nodes.outdated.output }}
    maxVisits: 3
    next: test
  test:
    kind: gate
    prove: npm test
    # Nobody is asked before the pull request, so the tests must stay as they are.
    protect: ['test/**']
    next: { succeeded: updated, failed: update }
  updated:
    kind: end
    requires: [test]
    message: Updated ${{ size(nodes.outdated.output) }} of the dependencies
    gitWorkflow: pull_request
    title: Update dependencies
    retry: 2
  nothing: { kind: end, message: Nothing is outdated }
