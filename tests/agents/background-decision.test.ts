import { decide } from '../../images/runner/background/decision';
import { Turn } from '../../images/runner/background/turn';
import { claudeResult, turn } from './sessions';

test.each([
  ['finish', 'a server that the agent worked past', { onlyServers: true, workedOn: true, quietSeconds: 10 }],
  ['wait', 'a busy job that listens', { onlyServers: true, workedOn: true, nearIdleLimit: true }],
  ['wait', 'a quiet job', { workedOn: true, quietSeconds: 500 }],
  ['wait', 'a last command that listens, and pauses', { onlyServers: true, quietSeconds: 29 }],
  ['resume', 'a last command that only listens', { onlyServers: true, quietSeconds: 30 }],
  ['finish', 'a server that it starts again', { onlyServers: true, wasTold: true, quietSeconds: 10 }],
  ['resume', 'a quiet job at the idle limit', { workedOn: true, quietSeconds: 5, nearIdleLimit: true }],
  ['wait', 'a job that it waits for again', { wasTold: true, quietSeconds: 5, nearIdleLimit: true }],
])('the runner chooses to %s for %s', (decision, _, signs) => {
  const none = { onlyServers: false, workedOn: false, wasTold: false, quietSeconds: 0, nearIdleLimit: false };

  expect(decide({ ...none, ...signs })).toBe(decision);
});

const system = (subtype, fields) => ({ type: 'system', subtype, ...fields });
const tasks = (...types) =>
  system('background_tasks_changed', { tasks: types.map((type) => ({ task_type: type })) });

test.each([
  [true, 'an answer', [tasks('local_bash'), claudeResult(), null, 'text']],
  [false, 'an answer, while a subagent works', [tasks('local_bash', 'local_agent'), claudeResult()]],
  [false, 'the start of another turn', [claudeResult(), system('init')]],
  [
    false,
    'a call that looks like an answer',
    [turn('assistant', { type: 'tool_use', input: claudeResult() })],
  ],
  [
    false,
    "Copilot's answer, while a subagent works",
    [{ type: 'subagent.started' }, { type: 'assistant.idle' }],
  ],
])('whether the turn is over is %s after %s', (isOver, _, lines) => {
  const state = new Turn();
  for (const line of lines) state.read(JSON.stringify(line));

  expect(state.isOver).toBe(isOver);
});
