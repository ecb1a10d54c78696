import { readYamlValue, writeYaml } from '../../domain/yaml/parse';

test.each([
  ['instructions: See ticket #12 and never touch prod', /cuts at `#`.*\(line 1\)/],
  ['instructions: See ticket # 12', /cuts at `#`/],
  ['instructions: Tell #general first', /cuts at `#`/],
  ['instructions: #12 comes first', /cuts at `#`/],
  ['instructions:\n  Never touch prod, as in\n  #12', /cuts at `#`.*\(line 3\)/],
  ['env:\n  COLOUR: #fff', /cuts at `#`.*\(line 2\)/],
  ['args:\n  - ticket #12', /cuts at `#`/],
  ['each:\n  - Fix the #login bug', /cuts at `#`/],
  ['inputs:\n  task: Tell channel #ops and never touch prod', /cuts at `#`/],
  ['ready: grep "a # b" log', /cuts at `#`/],
  ['env: { GREETING: Hello, world }', /cuts at its comma/],
  ['instructions: !never touch prod', /leading `!`/],
  ['budget:\n  usd: 1,5', /comma in the number 1,5/],
  ['budget: { tokens: 100,000 }', /comma in the number 100,000/],
  ['env:\n  MODE: “fast”', /curly quotes/],
  ['budget:\n\u00A0\u00A0usd: 5', /no-break space.*\(line 2\)/],
  ['agent: claude\nmodel:\u00A0opus\nreasoning: low', /no-break space.*\(line 2\)/],
  ['model: opus\u00A0', /no-break space/],
  ['model: "opus"\u00A0', /no-break space/],
  ['Here it is:\n```yaml\nmodel: opus\n```', /Markdown code fence.*\(line 2\)/],
])('%j is refused with its cause', (source, cause) => {
  expect(() => readYamlValue(source)).toThrow(cause);
});

test.each([
  ['instructions: Keep it small. # added to the prompt', { instructions: 'Keep it small.' }],
  ['instructions: Use C#, in 5\u00A0lines', { instructions: 'Use C#, in 5\u00A0lines' }],
  ['instructions: "See #12"', { instructions: 'See #12' }],
  [
    'instructions: |\n  See #12\n  ```\n  a:\u00A0b\n  ```\n',
    { instructions: 'See #12\n```\na:\u00A0b\n```\n' },
  ],
  ['instructions: Be brief\n#model: opus', { instructions: 'Be brief' }],
  ['model: opus #the dearest', { model: 'opus' }],
  ['cpus: 2 #4 was too many', { cpus: 2 }],
  ['NODE: 20 # 22 breaks', { NODE: 20 }],
  ['ready: pg_isready #2nd try', { ready: 'pg_isready' }],
  ['env:\n  PORTS: 80,443', { env: { PORTS: '80,443' } }],
])('%j is read as it was meant', (source, value) => {
  expect(readYamlValue(source)).toEqual(value);
});

test('what Runtree prints as YAML reads back, whatever the texts hold', () => {
  const texts = ['See #12', '“fast”', 'a\u00A0', '```', '1,5'];
  const settings = { instructions: texts.join('\n'), env: { ...texts }, args: texts };

  expect(readYamlValue(writeYaml(settings))).toEqual(settings);
});
