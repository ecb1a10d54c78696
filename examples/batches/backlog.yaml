# A night's work, to be decided in the morning.
#   runtree batch backlog.yaml --dry-run
#   runtree batch backlog.yaml --detach
title: Tuesday night
budget: { usd: 40 } # for all items together
readyBy: 07:30 # on your clock; or a duration, such as 8h
land: pull_request # or merge

items:
  - key: totals
    issue: 12

  - key: export
    needs: [totals]
    prompt: |
      Add a CSV export of the totals, with one row for each customer.
      Amounts have two decimals and no currency sign.

  - prompt: Replace the deprecated calls of url.parse.
    model: claude-sonnet-4-6
    budget: { usd: 2 }
