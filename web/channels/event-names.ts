import type { Notification } from '../../domain/channel/notification';

export const EVENT_NAMES: Record<Notification['event'], string> = {
  approval_needed: 'Approval needed, or a question',
  question_asked: 'Question from an agent',
  run_failed: 'Run failed',
  run_finished: 'Run finished, in any way',
  budget_reached: 'Budget reached',
  trigger_paused: 'Trigger paused',
  digest: 'Digest',
  reply: 'Answer to a command',
  setup: "Registering the bot's commands",
};
