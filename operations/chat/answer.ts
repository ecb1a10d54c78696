// The command layer that all chats share.
import {
  type ChatRequest,
  type Command,
  commandFor,
  type CommandName,
  COMMANDS,
  type CommandSpec,
  usageOf,
} from '../../domain/channel/commands';
import type { ChannelKind } from '../../domain/channel/kinds';
import { readButton, type Message } from '../../domain/channel/message';
import { questionMessage } from '../../domain/channel/question-message';
import { briefMessage, runListMessage } from '../../domain/channel/run-messages';
import type { Scope } from '../../domain/common/shapes';
import { requireRole } from '../../domain/people/people';
import { Refusal } from '../../domain/common/refusal';
import { RunQuery } from '../../domain/run/requests';
import type { Run } from '../../domain/run/run';
import { storable } from '../../domain/common/text';
import type { StoredChannel } from '../../store/channels';
import { loadRuns, selectRuns } from '../../store/runs';
import { contentOf, reportOn } from '../notifications/compose';
import type { Requester } from '../runs/accept';
import { cancelRun } from '../runs/cancel';
import { announceChange } from '../runs/follow-changes';
import { audited } from '../people/audit';
import type { Services } from '../services';
import { actorInChat, linkAccount } from './accounts';
import { choose } from './choose';
import { findRun } from './lookup';
import { restart, runNewTask, runSaved } from './start';
import { answerByButton, answerInWords, answerRun, loadAsking, sayToRun } from './talk';
import { replyInThread } from './thread';

export interface Reply {
  message: Message;
  /** Shown only to the sender, if the service can do that. */
  isPrivate: boolean;
}

/** Never throws: whatever goes wrong is the answer. */
export async function answer(
  services: Services,
  channel: StoredChannel,
  request: ChatRequest,
): Promise<Reply> {
  const { action } = request;
  try {
    if ('button' in action) {
      return { message: await pressButton(services, channel, request, action.button), isPrivate: false };
    }
    if ('questionId' in action) {
      const requester = await requesterOf(services, channel, request);
      return { message: await answerInWords(services, requester, action), isPrivate: false };
    }
    if ('runId' in action) {
      const requester = await requesterOf(services, channel, request);
      return { message: await replyInThread(services, requester, action), isPrivate: false };
    }
    return {
      message: await runCommand(services, channel, request, action),
      isPrivate: !COMMANDS[action.name].role,
    };
  } catch (error) {
    if (!(error instanceof Refusal)) {
      services.log.error({ err: error, channelId: channel.id }, 'A chat command failed');
    }
    return notDone(
      error instanceof Refusal ? error.message : 'Runtree failed unexpectedly. Its log has the cause.',
    );
  }
}

export function notDone(text: string): Reply {
  return { message: { headline: 'Not done', text }, isPrivate: true };
}

async function runCommand(
  services: Services,
  channel: StoredChannel,
  request: ChatRequest,
  command: Command,
): Promise<Message> {
  const { name } = command;
  const [first = '', second = ''] = command.values.map(storable);
  if (name === 'help') return help(channel.kind, request.chatId);
  if (name === 'link') {
    requireValues(channel.kind, command);
    const actor = await linkAccount(services, channel, request.user, first);
    await announceChange(services, actor);
    return {
      headline: 'Linked',
      text: `You act as ${actor.name}, with the role ${actor.role}.`,
      note: `${commandFor(channel.kind, 'help')} lists the commands.`,
    };
  }

  const requester = await requesterOf(services, channel, request);
  requireRole(requester, COMMANDS[name].role);
  requireValues(channel.kind, command);
  const change = async (action: string, headline: string, act: () => Promise<Run>): Promise<Message> => {
    const { id } = await audited(services, requester, { action }, act);
    return briefMessage(await reportOn(services, requester, id), headline);
  };
  switch (name) {
    case 'status':
      return first ? showRun(services, requester, first) : listLatest(services, requester);
    case 'run':
      return change('Start a run', 'Started', () => runSaved(services, requester, first, second));
    case 'task':
      return change('Create and run a task', 'Started', () => runNewTask(services, requester, first, second));
    case 'restart':
      return change('Restart a task or workflow', 'Restarted', () => restart(services, requester, first));
    case 'answer':
      return answerRun(services, requester, first, second);
    case 'say':
      return sayToRun(services, requester, first, second);
    case 'cancel': {
      const { id } = await findRun(services.db, requester, first);
      return change('Cancel a run', 'Cancelling', () => cancelRun(services, requester, id));
    }
  }
}

async function pressButton(
  services: Services,
  channel: StoredChannel,
  request: ChatRequest,
  data: string,
): Promise<Message> {
  const requester = await requesterOf(services, channel, request);
  const button = readButton(data);
  return button?.of === 'question'
    ? answerByButton(services, requester, button)
    : choose(services, requester, button);
}

async function requesterOf(
  services: Services,
  channel: StoredChannel,
  { id, chatId, user }: ChatRequest,
): Promise<Requester> {
  return {
    ...(await actorInChat(services, channel, user.id)),
    channel: channel.kind,
    idempotencyKey: `chat:${channel.id}:${id}`,
    origin: { kind: 'manual', context: { channelId: channel.id, chatId, chatUserId: user.id } },
  };
}

function requireValues(kind: ChannelKind, { name, values }: Command): void {
  const { parameters }: CommandSpec = COMMANDS[name];
  const missing = parameters.find(({ required }, index) => required && !values[index]);
  if (missing) {
    throw new Refusal('invalid', `Write ${usageOf(kind, name)}\n${missing.name}: ${missing.description}.`);
  }
}

function help(kind: ChannelKind, chatId: string): Message {
  const names = Object.keys(COMMANDS) as CommandName[];
  return {
    headline: 'Runtree',
    text: `This chat's id: ${chatId}`,
    note: names.map((name) => `${usageOf(kind, name)}: ${COMMANDS[name].description}`).join('\n'),
  };
}

async function listLatest({ db, settings }: Services, scope: Scope): Promise<Message> {
  const roots = RunQuery.parse({ parentRunId: 'none' });
  const unfinished = await selectRuns(db, scope, {
    ...roots,
    limit: 15,
    status: ['queued', 'running', 'waiting'],
  });
  const finished = await selectRuns(db, scope, {
    ...roots,
    limit: 5,
    status: ['succeeded', 'failed', 'cancelled'],
  });
  return runListMessage([...unfinished.items, ...finished.items], settings.publicUrl);
}

/** A run that waits for a person is shown as that question or approval, with its buttons. */
async function showRun(services: Services, scope: Scope, typed: string): Promise<Message> {
  const found = await findRun(services.db, scope, typed);
  const [asking] = await loadAsking(services.db, found);
  if (asking) return questionMessage(await reportOn(services, scope, asking.id), asking.question);

  const { id, rootRunId } = found;
  const waiting = await loadRuns(services.db, { rootRunId, kind: 'human', status: 'waiting' });
  const approval = waiting.find((run) => run.id === id || run.ancestorIds.includes(id));
  const report = await reportOn(services, scope, approval?.id ?? id);
  return (await contentOf(services, report)).message;
}
