import { readWorkflow } from '../../domain/workflow/read';

const errorsOf = (gate) =>
  readWorkflow(`name: test\nnodes:\n  a: { kind: gate, ${gate} }\n  z: { kind: end }\n`)
    .errors.map(({ field, message }) => `${field} ${message}`)
    .join('\n');

test('a prove gate takes its own keys and outcomes, and those of a run gate', () => {
  const keys = 'prove: true, require: [noticed], hunks: 5m, protect: [ci], timeout: 1h';

  expect(errorsOf(`${keys}, next: { findings: z, unverified: z }`)).toBe('');
});

test.each([
  ['prove: false, next: z', /must be true, or the command/],
  ['prove: yes, next: z', /would be run as a command/],
  ['prove: "make ${{ trigger.kind }}", next: z', /is a shell script/],
  ['prove: true, run: make, next: z', /cannot be combined with `run`/],
  ['prove: true, require: [notised], next: z', /require.*noticed/],
  ['prove: true, require: noticed, next: z', /must be a list/],
  ['prove: true, hunks: true, next: z', /must be a duration/],
  ['run: make, require: [noticed], next: z', /goes only with `prove`/],
  ['run: make, next: { findings: z }', /findings/],
])('%s is refused', (gate, message) => {
  expect(errorsOf(gate)).toMatch(message);
});
