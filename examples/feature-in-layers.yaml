name: feature-in-layers
description: Three agents build one feature. Two start on the first one's work, and all are tested together.
inputs:
  feature: { type: string }
budget: { usd: 30 }
nodes:
  build:
    kind: workflow
    parallel:
      data:
        kind: agent
        title: Add the data model
        prompt: 'Add only the data model for this feature: ${{ inputs.feature }}'
      api:
        kind: agent
        needs: [data]
        title: Add the API
        prompt: 'The data model is there. Add only the API for this feature: ${{ inputs.feature }}'
      report:
        kind: agent
        needs: [data]
        title: Add the report
        prompt: 'The data model is there. Add only the report for this feature: ${{ inputs.feature }}'
    # A branch that clashes, or that breaks the tests on top of the others, goes back to its agent.
    verify: npm test
