# What a first start runs, on the repository in sample/. A script stands in for the agent, so it needs no model key.
name: sample
nodes:
  fix:
    kind: agent
    agent: command
    prompt: sed -i 's/a - b/a + b/' sum.js
    next: proof
  proof:
    kind: gate
    prove: node --test
    next: review
  review:
    kind: human
    message: Keep the fix?
    next: { approve: keep, reject: drop }
  keep: { kind: end, requires: [proof, review] }
  drop: { kind: end, status: cancelled, message: Not approved }
