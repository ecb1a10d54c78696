import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import fc from 'fast-check';
import { parse } from 'yaml';
import { warningsOf } from '../../domain/workflow/check';
import { checkAgents } from '../../domain/workflow/check-agents';
import { Evaluator } from '../../domain/workflow/expression';
import { workflowJsonSchema } from '../../domain/workflow/file';
import { link } from '../../domain/workflow/link';
import { readWorkflow } from '../../domain/workflow/read';
import { PACKAGE_ROOT } from '../../server/settings';

const file = (...nodes) => `name: test\nnodes:\n${nodes.map((node) => `  ${node}\n`).join('')}`;
const errorsOf = (source) =>
  readWorkflow(source).errors.map(({ line, column, message }) => `${line}:${column} ${message}`);
const END = 'z: { kind: end }';

test.each([
  [
    'an unknown key',
    file('a: { kind: agent, promt: Fix, prompt: Fix }'),
    /^3:21 is not a known key. Did you mean "prompt"\?/,
  ],
  [
    'an unknown key in a pick',
    file('a: { kind: workflow, parallel: { b: { kind: end } }, pick: { human: { mesage: x } } }'),
    /^3:73 .* "message"/,
  ],
  [
    'an unknown key in a retry',
    file('a: { kind: gate, run: x, retry: { attempts: 2, backof: 1s } }'),
    /^3:50 .* "backoff"/,
  ],
  [
    'an unknown need',
    file('a: { kind: workflow, parallel: { api: { kind: end }, ui: { kind: end, needs: [api, apo] } } }'),
    /^3:86 names the unknown branch "apo". Did you mean "api"\?/,
  ],
  [
    'a cycle of needs',
    file('a: { kind: workflow, parallel: { b: { kind: end, needs: [c] }, c: { kind: end, needs: [b] } } }'),
    /^3:52 is in a cycle \(b -> c -> b\)/,
  ],
  ['needs in a sequence', file('a: { kind: end, needs: [a] }'), /^3:19 goes only on a branch of `parallel`/],
  [
    'needs among branches of which one is picked',
    file('a: { kind: workflow, pick: first, parallel: { b: { kind: end }, c: { kind: end, needs: [b] } } }'),
    /^3:83 goes only with branches that are merged/,
  ],
  ...[
    ['verify: true, pick: first', /goes only with branches that are merged/],
    ['verify: true, onConflict: { prompt: x }', /is never run.* goes back to its own agent/],
    ['verify: false', /must be true, a command, or a map/],
    ['verify: {}', /needs at least one command/],
    ["verify: 'true'", /Write true, without quotes/],
    ["verify: { test: 'make ${{ 1 }}' }", /is a shell script/],
  ].map(([keys, error]) => [
    keys,
    file(`a: { kind: workflow, parallel: { b: { kind: end } }, ${keys} }`),
    error,
  ]),
  ['a missing kind', file('a: { run: x }'), /^3:3 needs a kind: agent, gate/],
  ['a missing prompt', file('a: { kind: agent }'), /^3:3 is required/],
  [
    'an unknown node',
    file('a: { kind: gate, run: x, next: tset }', 'test: { kind: end }'),
    /^3:34 .*unknown node "tset". Did you mean "test"\?/,
  ],
  ['an unreachable node', file('a: { kind: end }', END), /^4:3 is unreachable/],
  [
    'a cycle without a cap',
    file('a: { kind: gate, run: x, next: b }', 'b: { kind: gate, run: x, next: a }'),
    /^3:3 .*a -> b -> a.*maxVisits/,
  ],
  [
    'a cycle through `exhausted`',
    file(
      'a: { kind: gate, run: x, maxVisits: 2, next: { exhausted: b } }',
      'b: { kind: gate, run: x, next: a }',
    ),
    /^3:3 .*`exhausted` route out/,
  ],
  ['a human without routes', file('a: { kind: human }'), /^3:3 is missing a route/],
  [
    'a route without a target',
    file('a: { kind: gate, run: x, next: { failed: } }'),
    /^3:\d+ needs the name of the node/,
  ],
  [
    'a route for no outcome',
    file('a: { kind: gate, run: x, next: { faild: z } }', END),
    /^3:36 .*Did you mean "failed"\?/,
  ],
  [
    'a route on a branch',
    file('a: { kind: workflow, parallel: { b: { kind: gate, run: x, next: a } } }'),
    /^3:61 has no meaning on a branch/,
  ],
  ['two kinds of gate', file('a: { kind: gate, run: x, wait: 1s }'), /^3:28 cannot be combined with `run`/],
  ['a duration without a unit', file('a: { kind: gate, wait: 30 }'), /^3:26 .*such as 90s/],
  ['a broken expression', file('a: { kind: gate, if: 1 + }'), /^3:24 has a bad expression: `1 \+`/],
  ['a condition that is no bool', file('a: { kind: gate, if: 1 + 1 }'), /^3:24 .*must be a bool/],
  ['braces around a bare expression', file('a: { kind: gate, if: "${{ true }}" }'), /^3:24 .*Remove the/],
  ['an unclosed expression', file('a: { kind: agent, prompt: "${{ 1 }" }'), /^3:30 .*never closed/],
  [
    'an undeclared input',
    `inputs: { goal: {} }\n${file('a: { kind: agent, prompt: "${{ inputs.gaol }}" }')}`,
    /^4:30 .*Did you mean "goal"\?/,
  ],
  ['an unknown field', file('a: { kind: gate, if: nodes.a.exitcode == 0 }'), /Did you mean "exitCode"\?/],
  [
    'a sibling branch',
    file('a: { kind: workflow, parallel: { b: { kind: end }, c: { kind: gate, if: nodes.b.visits > 0 } } }'),
    /"b" is not a node that can be seen/,
  ],
  ['`item` outside each', file('a: { kind: gate, if: item }'), /only in the body of an `each`/],
  ['a dashed name after a dot', file('a-b: { kind: gate, if: nodes.a-b.visits > 0 }'), /Write \["a-b"\]/],
  [
    'an expression in a gate',
    file('a: { kind: gate, run: "echo ${{ issue.title }}" }'),
    /^3:31 is a shell script.*`env:`/,
  ],
  [
    'an expression in a command',
    file('a: { kind: agent, agent: command, prompt: "echo ${{ 1 }}" }'),
    /^3:51 is a shell script/,
  ],
  [
    'a schema with a typo',
    file('a: { kind: agent, prompt: x, output: { type: object, requierd: [a] } }'),
    /^3:32 is not a valid JSON Schema.*requierd/,
  ],
  [
    'a default of another type',
    `inputs: { n: { type: integer, default: x } }\n${file(END)}`,
    /^1:40 must be of type integer/,
  ],
  [
    'publishing from a branch',
    file('a: { kind: workflow, each: [1], nodes: { b: { kind: end, gitWorkflow: branch } } }'),
    /may lose/,
  ],
  ['requiring an unknown node', file('a: { kind: end, requires: [b] }'), /^3:19 names the unknown node "b"/],
  [
    'requiring a name that two nodes have',
    file(
      'a: { kind: workflow, nodes: { a: { kind: gate, run: x } }, next: z }',
      'z: { kind: end, requires: [a] }',
    ),
    /several nodes/,
  ],
  [
    'requiring a human who cannot approve',
    file('a: { kind: human, next: { yes: z } }', 'z: { kind: end, requires: [a] }'),
    /nobody can approve/,
  ],
  [
    'requiring a pick',
    file(
      'a: { kind: workflow, parallel: { b: { kind: end } }, pick: { human: {} }, next: z }',
      'z: { kind: end, requires: [pick] }',
    ),
    /unknown node "pick"/,
  ],
  [
    'braces in a protected path',
    file('a: { kind: gate, run: x, protect: ["*.{js,ts}"] }'),
    /cannot hold braces/,
  ],
  ...[
    ['curly quotes', '“test/**”', /curly quotes/],
    ['a backslash', 'test\\**', /has a backslash/],
    ['backticks', '"`test`"', /has quotes as a part of it/],
    ['a list in one text', '"test, package.json"', /several patterns/],
  ].map(([what, pattern, expected]) => [
    `${what} in a protected path`,
    file(`a: { kind: gate, run: x, protect: [${pattern}] }`),
    expected,
  ]),
  ['a text cut at #', file('a:', '  kind: agent', '  prompt: Fix #12 first'), /^5:17 .*cuts at `#`/],
  ['a decimal comma', `budget: { usd: 1,5 }\n${file(END)}`, /^1:16 has a comma in the number 1,5/],
  ['a no-break space', `name: test\nnodes:\n\u00A0\u00A0${END}`, /^3:1 has a no-break space/],
  ['a Markdown fence', `\`\`\`yaml\n${file(END)}\`\`\``, /^1:1 has a Markdown code fence/],
  ['an empty setting', file('a: { kind: end, message: }'), /is empty/],
  ['a gate that checks nothing', file('a: { kind: gate, checks: false }'), /^3:28 must be true/],
  ['a repeated node', file(END, END), /^4:3 is not valid YAML: .*unique/],
  ['a tab', 'name: test\nnodes:\n\ta: { kind: end }\n', /^3:1 .*Indent with spaces/],
  ['an unquoted colon', file('a:', '  kind: agent', '  prompt: Fix this: now'), /^5:13 .*needs quotes/],
  ['an unquoted glob', file('a: { kind: gate, run: x, protect: [*.js] }'), /^3:38 .*put it in quotes/],
  ['an empty file', '', /^1:1 must be a map/],
  ['an alias inside its own anchor', 'name: test\nnodes: &n { a: { kind: workflow, nodes: *n } }', /alias/],
  [
    'too many nodes',
    file(...Array.from({ length: 201 }, (_, index) => `n${index}: { kind: end }`)),
    /^203:3 .*limit of 200 nodes/,
  ],
])('%s is refused with its place and its fix', (_, source, expected) => {
  expect(errorsOf(source)).toEqual([expect.stringMatching(expected)]);
});

test.each(['|', '>-', '| # not this ${{'])(
  'each bad expression in a %s block has its own place',
  (header) => {
    const source = file(
      'a:',
      '  kind: agent',
      `  prompt: ${header}`,
      "    Write ${{ '${{' }} as it is,",
      '',
      '    then ${{ inputs.gaol }} and ${{ nodes.b }},',
      '    and ${{ 1',
    );
    expect(errorsOf(source)).toEqual([
      expect.stringMatching(/^8:12 .*"gaol" is not a declared input/),
      expect.stringMatching(/^8:35 .*"b" is not a node/),
      expect.stringMatching(/^9:11 .*never closed/),
    ]);
  },
);

test('a condition in a block is marked below its header', () => {
  expect(errorsOf(file('a:', '  kind: gate', '  if: |', '    1 +'))).toEqual([
    expect.stringMatching(/^6:7 /),
  ]);
});

test('mistakes of different kinds are listed together, and none causes another', () => {
  const source = file(
    'a: { kind: agent, prompt: "${{ nodes.c.outcom }}", maxVisits: 0, next: { succeeded: b, exhausted: c } }',
    'b: { kind: gat, next: a }',
    'c: { kind: agent, prompt: x, profile: nobody, nxt: d }',
    'd: { kind: gate, if: "true", next: zz }',
    END,
  );
  const { errors } = readWorkflow(source, (draft) => checkAgents(draft, []));
  expect(errors.map(({ field }) => field).sort()).toEqual([
    'nodes.a.maxVisits',
    'nodes.a.prompt',
    'nodes.b.kind',
    'nodes.c.nxt',
    'nodes.c.profile',
    'nodes.d.next.succeeded',
  ]);
  expect(errors[0].message).toBe('must be at least 1');
});

test('a file of any shape gets findings, and never breaks the checks', () => {
  const keys = 'nodes parallel pick human judge onConflict next retry inputs each uses prompt a __proto__';
  const leaf = fc.constantFrom(null, 1, true, 'a', '${{ x', []);
  const kind = fc.constantFrom('agent', 'gate', 'human', 'end', 'workflow', 'workflow', 'other', undefined);
  const { map } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 5 }, leaf, tie('map'), tie('map')),
    map: fc
      .tuple(kind, fc.array(fc.tuple(fc.constantFrom(...keys.split(' ')), tie('value')), { maxLength: 3 }))
      .map(([kind, entries]) => ({ kind, ...Object.fromEntries(entries) })),
  }));
  const checkNames = (draft) => [...link(draft, new Map()).findings, ...checkAgents(draft, [])];
  fc.assert(
    fc.property(map, map, (top, node) => {
      const source = JSON.stringify({ nodes: { a: node }, ...top });
      expect(readWorkflow(source, checkNames).errors).not.toEqual([]);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('a file whose aliases multiply is refused', () => {
  const levels = Array.from(
    { length: 12 },
    (_, level) => `x-${level + 1}: &l${level + 1} [${`*l${level}, `.repeat(9)}]`,
  );

  expect(errorsOf(`x-0: &l0 laugh\n${levels.join('\n')}\n${file(END)}`)).toEqual([
    expect.stringContaining('aliases'),
  ]);
});

describe('a file reads the same', () => {
  const clean = file(
    'a:',
    '  kind: gate',
    '  run: |',
    '    one',
    '    two',
    '  next: b',
    'b:',
    '  kind: gate',
    '  run: "true"',
  );
  const anchored = `x-gate: &gate { kind: gate }\n${clean.replaceAll('kind: gate', '<<: *gate')}`;

  test.each([
    ['with CRLF', clean.replaceAll('\n', '\r\n')],
    ['with a byte-order mark', `\uFEFF${clean}`],
    [
      'with comments and document markers',
      `# A check\n---\n${clean.replace('next: b', 'next: b # then')}...\n`,
    ],
    ['with anchors', anchored],
    ['with text that looks like a boolean', clean.replace('"true"', 'true')],
  ])('%s', (_, source) => {
    expect(readWorkflow(source).definition).toEqual(readWorkflow(clean).definition);
    expect(readWorkflow(source).definition.nodes[0].run).toBe('one\ntwo\n');
  });
});

test.each([
  ['itself', { test: [] }, 'test', /is recursive \(test -> test\)/],
  [
    'a workflow that uses it',
    { other: ['a: { kind: workflow, uses: test }'] },
    'other',
    /is recursive \(test -> other -> test\)/,
  ],
  ['an unknown workflow', { other: [END] }, 'othr', /Did you mean "other"\?/],
  [
    'one with an input that it does not have',
    { other: [END] },
    'other, inputs: { n: 1 }',
    /inputs.n is not an input/,
  ],
  [
    'one that publishes, in a branch',
    { other: ['a: { kind: end, gitWorkflow: branch }'] },
    'other, each: [1]',
    /may lose/,
  ],
])('using %s is refused', (_, saved, uses, message) => {
  const library = new Map(
    Object.entries(saved).map(([name, nodes]) => [
      name,
      { ...readWorkflow(file(...nodes)).definition, name },
    ]),
  );
  const { definition, locate } = readWorkflow(file(`a: { kind: workflow, uses: ${uses} }`));

  expect(link(definition, library).findings.map(locate)).toMatchObject([
    { line: 3, column: 30, message: expect.stringMatching(message) },
  ]);
});

test('the JSON Schema takes every example, and refuses a mistyped key', () => {
  const validate = new Ajv({ strict: false, logger: false }).compile(workflowJsonSchema());
  const examples = readdirSync(join(PACKAGE_ROOT, 'examples')).filter((name) => name.endsWith('.yaml'));

  expect(
    examples.filter((name) => validate(parse(readFileSync(join(PACKAGE_ROOT, 'examples', name), 'utf8')))),
  ).toEqual(examples);
  expect(validate(parse(file('a: { kind: gate, rnu: x }')))).toBe(false);
});

test.each([
  ['${{ inputs.n }}', 2],
  ['n=${{ inputs.n }}, list=${{ [1, "a"] }}, none=${{ issue }}', 'n=2, list=[1,"a"], none='],
  ['${{ {"a": {"b": "}}"}} }}', { a: { b: '}}' } }],
  ["${{ '${{' }} literal }}", '${{ literal }}'],
  ['${{ inputs.text }}!', '${{ 1 }}!'],
])('the setting %s is %j', (setting, value) => {
  expect(new Evaluator({ inputs: { n: 2, text: '${{ 1 }}' } }).setting(setting)).toEqual(value);
});

test('only the text settings of nodes are read as text, through anchors too', () => {
  const source = `x-base: &base { env: { VERSION: 1.10 } }
inputs: { env: { type: integer, default: 3 } }
${file('env:', '  kind: workflow', '  retry: 2', '  each: [{ kind: unit, run: false, env: { n: 1 } }]', '  parallel:', '    a: { <<: *base, kind: gate, run: false }', '    b: { kind: workflow, nodes: { a: { kind: end } } }')}`;

  const [node] = readWorkflow(source).definition.nodes;

  expect(node.each).toEqual([{ kind: 'unit', run: false, env: { n: 1 } }]);
  expect(node.parallel[0]).toMatchObject({ run: 'false', env: { VERSION: '1.10' } });
});

test('twins in parallel branches can be required, and a route that cannot be taken gets a warning', () => {
  const branch = '{ kind: workflow, nodes: { test: { kind: gate, run: x } } }';
  const { definition } = readWorkflow(
    file(
      `a: { kind: workflow, parallel: { b: ${branch}, c: ${branch} }, next: { succeeded: z, reject: z } }`,
      'z: { kind: end, requires: [test] }',
    ),
  );

  expect(warningsOf(definition)).toMatchObject([{ path: ['nodes', 'a', 'next', 'reject'] }]);
});
