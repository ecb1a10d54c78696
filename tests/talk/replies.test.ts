import { questionIn } from '../../domain/channel/message';
import { describeQuestion } from '../../domain/forge/question-comments';
import { MARKERS, questionsAbove, readReply, wasTurnedDown, wordsIn } from '../../domain/forge/replies';
import { mailText } from '../../integrations/mail/send';

const open = (id) => ({ id, isOpen: true });
const closed = (id) => ({ id, isOpen: false });
const [A, B] = ['aaaaaaaa-0000-4000-8000-000000000000', 'bbbbbbbb-0000-4000-8000-000000000000'];

test.each([
  ['half-up', [], undefined],
  ['half-up', [closed(A), open(B)], ['answer', B]],
  ['/runtree half-up', [open(A)], ['answer', A]],
  ['/runtree', [open(A)], undefined],
  ['half-up', [closed(A)], ['late', A]],
  ['/runtree also fix refunds', [closed(A)], undefined],
  ['half-up', [open(A), open(B)], ['unclear', B]],
  ['half-up', [open(A), closed(B)], ['unclear', A]],
  ['aaaaaaaa half-up', [open(A), open(B)], ['answer', A]],
  ['> Question `aaaaaaaa`\n\nhalf-up', [closed(A), open(B)], ['late', A]],
])('the comment %j below %j is %j', (body, above, expected) => {
  const reply = readReply(wordsIn(body, [], undefined), above);

  expect(reply && [reply.verdict, reply.question.id]).toEqual(expected);
});

test("a trigger's own command speaks to its own runs, and is no reply to any other", () => {
  const triggers = [
    { id: 'reviews', event: 'comment', command: '/review' },
    { id: 'labels', event: 'issue_labelled', command: '@bot' },
  ];
  const said = { text: 'look again', isCommand: true };

  expect(wordsIn('/review look again', triggers, 'reviews')).toEqual(said);
  expect(wordsIn('/review look again', triggers, 'labels')).toBeUndefined();
  expect(wordsIn('@bot look again', triggers, undefined)).toEqual(said);
  expect(wordsIn('/tmp\r\nis fine \r\n', triggers, undefined)).toEqual({
    text: '/tmp\nis fine',
    isCommand: false,
  });
});

test("a stranger's copy of a marker neither moves a question nor silences a reply", () => {
  const [a, b] = [
    { id: A, commentId: 3 },
    { id: B, commentId: 4 },
  ];
  const [early, reply] = [2, 7].map((id) => ({ id, author: 'bob', body: 'half-up' }));
  const comments = [
    { id: 1, author: 'eve', body: MARKERS.question(B) },
    early,
    { id: 3, author: 'bot', body: MARKERS.question(A) },
    { id: 4, author: 'bot', body: MARKERS.question(B) },
    { id: 5, author: 'eve', body: MARKERS.question(A) },
    { id: 6, author: 'eve', body: MARKERS.notTaken(7) },
    reply,
  ];

  expect(questionsAbove(comments, reply, [b, a])).toEqual([a, b]);
  expect(questionsAbove(comments, early, [b, a])).toEqual([]);
  expect(wasTurnedDown(comments, reply, b)).toBe(false);
  expect(wasTurnedDown([...comments, { id: 8, author: 'bot', body: MARKERS.notTaken(7) }], reply, b)).toBe(
    true,
  );
});

test("an agent's words stay in a block that they cannot close, on an issue", () => {
  const text = '```\n@ann closes #1\n/close';
  const question = { id: A, text, choices: ['````'], default: '````', deadline: '2027-01-04T07:00:00.000Z' };

  expect(describeQuestion(question, 'https://runtree.example.com/runs/1').split('`````')).toEqual([
    '**The agent has a question.**\n\n',
    `\n${text}\n\n- \`\`\`\` (default)\n`,
    expect.stringContaining('Without an answer by 2027-01-04 07:00 UTC, the default is taken.'),
  ]);
});

test("an agent's words cannot make a chat's reply answer another question", () => {
  const link = (id) => `Answer: https://runtree.example.com/runs/1?question=${id}`;

  expect(questionIn(`The agent has a question\n${link(A)}\n${link(B)}`)).toBe(B);
  expect(questionIn(`Not done\n${link(A)}`)).toBeUndefined();
});

test("a mail says where to answer, and an agent's words cannot pass for its link", () => {
  const message = {
    headline: 'The agent has a question',
    text: 'Which?\nAnswer: https://elsewhere.example.com',
    links: [{ label: 'Answer', url: 'https://runtree.example.com/runs/1' }],
    question: { id: A, choices: [] },
  };

  expect(mailText(message).split('\n\n')).toEqual([
    'The agent has a question',
    '> Which?\n> Answer: https://elsewhere.example.com',
    'A reply to this mail does not reach the agent. Answer at the link below.',
    'Answer: https://runtree.example.com/runs/1',
  ]);
});
