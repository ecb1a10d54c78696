import { describePullRequest } from '../../domain/publishing/description';
import { fillTemplate, findTemplate } from '../../domain/publishing/template';

const SECTIONS = { summary: 'SUMMARY', checks: 'CHECKS', issue: 'Closes #1' };
const TEMPLATE = `## Description
<!-- Say what and why.
## Tests
-->

## Related issue

## How has this been tested?

## Checklist
- [ ] I added tests
- [ ] I read the guide
`;
const FILLED = `## Description

SUMMARY

<!-- Say what and why.
## Tests
-->

## Related issue

Closes #1

## How has this been tested?

CHECKS

## Checklist
- [ ] I added tests
- [ ] I read the guide`;

test.each([
  ['github', ['docs/pull_request_template.md', '.github/PULL_REQUEST_TEMPLATE.md'], 1],
  ['gitea', ['.github/pull_request_template.md', '.gitea/pull_request_template.md'], 1],
  ['gitlab', ['.github/pull_request_template.md', '.gitlab/merge_request_templates/Default.md'], 1],
  ['gitlab', ['.gitlab/merge_request_templates/Release.md', 'src/pull_request_template.md'], -1],
])('on %s, the template among %j is number %i', (kind, paths, index) => {
  expect(findTemplate(kind, paths)).toBe(paths[index]);
});

test.each([
  ['as it is', TEMPLATE],
  ['from Windows', `\uFEFF${TEMPLATE.replaceAll('\n', '\r\n')}`],
  ['with front matter', `---\nname: Default\nabout: Any change\n---\n${TEMPLATE}`],
])('each text goes under its heading in a template %s', (_, template) => {
  expect(fillTemplate(template, SECTIONS)).toBe(FILLED);
});

test('a template that asks for none of it follows the texts', () => {
  expect(fillTemplate('- [ ] Signed\n', SECTIONS)).toBe('SUMMARY\n\nCHECKS\n\nCloses #1\n\n- [ ] Signed');
});

test.each(['```\n## Summary\n```', '~~~\n## Summary', '<!--\n## Summary', '<pre>\n## Summary\n</pre>'])(
  "an agent's words are never put inside %j",
  (text) => {
    const description = describePullRequest({
      runUrl: 'https://runtree.example/runs/1',
      summaries: ['--> </pre>\n~~~\n@everyone'],
      cost: { totalCostUsd: 0, unpricedRuns: 0 },
      receipt: { commit: 'a'.repeat(40), verdict: 'unverified', findings: [], gates: [], decisions: [] },
      template: { text },
    });
    expect(description).toMatch(/^\*\*The agent's claim\*\*\n\n```\n--> <\/pre>\n~~~\n@everyone\n```\n/);
  },
);

test("a new description keeps a person's ticks, and takes none from an agent's words", () => {
  const earlier = FILLED.replace('[ ] I added', '[X] I added').replace(
    'SUMMARY',
    '```\n- [x] I read the guide\n```',
  );

  expect(fillTemplate(TEMPLATE, SECTIONS, earlier)).toBe(FILLED.replace('[ ] I added', '[x] I added'));
});
