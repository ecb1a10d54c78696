import { requestOf } from '../../images/runner/steering/command';

test('a question takes its choices and its default, in any order', () => {
  const args = [
    'ask',
    '--choice',
    'up',
    ' Which way?\n',
    '--choice=even',
    '--choice',
    'up',
    '--default',
    'even',
  ];

  expect(requestOf(args)).toEqual({
    action: 'ask',
    question: { text: 'Which way?', choices: ['up', 'even'], default: 'even' },
  });
});

test.each([
  [[], 'Name a command'],
  [['run', 'it'], 'There is no command "run" here'],
  [['ask'], 'Give the question as one argument, in quotes'],
  [['ask', 'Which', 'way?'], 'Give the question as one argument, in quotes'],
  [['ask', ' '], 'The question is empty'],
  [['ask', 'x'.repeat(4001)], 'A question may have at most 4000 characters'],
  [['ask', 'Which?', '--choice'], "Option '--choice <value>' argument missing"],
  [['ask', 'Which?', '--choices', 'a'], "Unknown option '--choices'"],
  [['ask', 'Which?', '--choice', 'a', '--default', 'b'], 'The default must be one of the choices'],
  [['ask', 'Which?', ...[...'abcdefghijk'].map((choice) => `--choice=${choice}`)], 'Give at most 10 choices'],
  [['give-up'], 'Give the reason as one argument, in quotes'],
])('bad use %# is refused with its cause, and the usage', (args, cause) => {
  expect(() => requestOf(args)).toThrow(cause);
  expect(() => requestOf(args)).toThrow('Usage:');
});
