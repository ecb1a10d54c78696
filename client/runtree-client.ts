import { setTimeout as delay } from 'node:timers/promises';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import type { ClientKind } from '../api/routes/headers';
import type { Role } from '../domain/common/shapes';
import type { InvitationOffer, Member, PasswordReset, Workspace } from '../domain/people/people';
import type { Project } from '../domain/project/project';
import type { RunEvent, Verbosity } from '../domain/run/event';
import type { Run } from '../domain/run/run';
import type { Task } from '../domain/task/task';
import type { Attachment, Snapshot } from '../domain/task/upload';
import type { Trigger } from '../domain/trigger/trigger';
import type { Validation } from '../domain/workflow/saved';
import { HttpClient, isOutage } from './http';
import type { AnswerOf, Arguments, JsonSignature, QueryOf } from './types';

export interface ClientOptions {
  /** By name. Default: the one that the token belongs to. */
  workspace?: string;
  /** What runs and the audit log record that the request came through. Default: `api`. */
  channel?: Exclude<ClientKind, 'web'>;
}

type Method<S extends JsonSignature> = (...args: Arguments<S>) => Promise<AnswerOf<S>>;

const RECONNECT_MS = 500;

/** The client for a program with a token, which has a method for most routes. */
export class RuntreeClient extends HttpClient {
  constructor(
    readonly url: string,
    token: string,
    { workspace, channel = 'api' }: ClientOptions = {},
  ) {
    super({
      url: url.replace(/\/+$/, ''),
      headers: () => ({
        authorization: `Bearer ${token}`,
        'runtree-channel': channel,
        ...(workspace && { 'runtree-workspace': encodeURIComponent(workspace) }),
      }),
      unreachable: `Runtree does not answer at ${url}. Start it with \`runtree up\`, or set RUNTREE_URL.`,
      unexpected: ({ status, statusText }) =>
        `${url} answered ${status} ${statusText}. Is it Runtree's address?`,
    });
  }

  projects = this.#method('GET /projects');
  project = this.#method('GET /projects/:id');
  createProject = this.#method('POST /projects');
  editProject = this.#method('PATCH /projects/:id');
  archiveProject = (id: string, verb: 'archive' | 'unarchive'): Promise<Project> =>
    this.call(`POST /projects/:id/${verb}`, id);
  uploadSnapshot = (projectId: string, commit: string, pack: Buffer): Promise<Snapshot> =>
    this.call('POST /projects/:id/snapshots', projectId, pack, { commit });
  issues = this.#method('GET /projects/:id/issues');

  profiles = this.#method('GET /profiles');
  profile = this.#method('GET /profiles/:id');
  createProfile = this.#method('POST /profiles');
  editProfile = this.#method('PATCH /profiles/:id');
  removeProfile = this.#method('DELETE /profiles/:id');

  secrets = this.#method('GET /secrets');
  setSecret = this.#method('POST /secrets');
  editSecret = this.#method('PATCH /secrets/:name');
  removeSecret = this.#method('DELETE /secrets/:name');

  tasks = this.#method('GET /tasks');
  task = this.#method('GET /tasks/:id');
  createTask = this.#method('POST /tasks');
  editTask = this.#method('PATCH /tasks/:id');
  archiveTask = (id: string, verb: 'archive' | 'unarchive'): Promise<Task> =>
    this.call(`POST /tasks/:id/${verb}`, id);
  startRun = (taskId: string, start: Partial<Pick<Run, 'priority'>> = {}): Promise<Run> =>
    this.call('POST /tasks/:id/runs', taskId, start);
  restartTask = this.#method('POST /tasks/:id/restart');
  uploadAttachment = (name: string, content: Buffer): Promise<Attachment> =>
    this.call('POST /attachments', content, { name });

  runs = this.#method('GET /runs');
  run = this.#method('GET /runs/:id');
  tree = this.#method('GET /runs/:id/tree');
  batch = this.#method('GET /runs/:id/batch');
  events = this.#method('GET /runs/:id/events');
  leftAside = this.#method('GET /runs/:id/left-aside');
  cancelRun = this.#method('POST /runs/:id/cancel');
  changePriority = this.#method('POST /runs/:id/priority');
  deleteRun = this.#method('DELETE /runs/:id');
  replayRun = this.#method('POST /runs/:id/replay');
  restartRun = this.#method('POST /runs/:id/restart');
  followUp = this.#method('POST /runs/:id/follow-up');
  publishRun = this.#method('POST /runs/:id/publish');
  decide = this.#method('POST /runs/:id/decision');
  signal = this.#method('POST /runs/:id/signals/:name');
  today = this.#method('GET /today');
  usage = this.#method('GET /usage');

  workflows = this.#method('GET /workflows');
  workflow = this.#method('GET /workflows/:id');
  validateWorkflow = (source: string): Promise<Validation> =>
    this.call('POST /workflows/validate', { source });
  saveWorkflow = this.#method('POST /workflows');
  startWorkflow = this.#method('POST /workflows/:id/runs');

  channels = this.#method('GET /channels');
  createChannel = this.#method('POST /channels');
  editChannel = this.#method('PATCH /channels/:id');
  removeChannel = this.#method('DELETE /channels/:id');
  testChannel = this.#method('POST /channels/:id/test');
  notifications = this.#method('GET /channels/:id/notifications');
  createLinkCode = this.#method('POST /channels/:id/link-codes');
  slackManifest = this.#method('GET /slack-manifest');
  chatAccounts = this.#method('GET /chat-accounts');
  unlinkChatAccount = this.#method('DELETE /chat-accounts/:id');

  triggers = this.#method('GET /triggers');
  createTrigger = this.#method('POST /triggers');
  editTrigger = this.#method('PATCH /triggers/:id');
  switchTrigger = (id: string, verb: 'pause' | 'resume' | 'rotate-secret'): Promise<Trigger> =>
    this.call(`POST /triggers/:id/${verb}`, id);
  removeTrigger = this.#method('DELETE /triggers/:id');
  runSchedule = this.#method('POST /triggers/:id/run');
  previewSchedule = this.#method('GET /schedule-preview');
  testMailbox = this.#method('POST /triggers/:id/test');
  deliveries = this.#method('GET /triggers/:id/deliveries');
  delivery = this.#method('GET /deliveries/:id');
  retryDelivery = this.#method('POST /deliveries/:id/retry');

  health = this.#method('GET /health');
  engines = this.#method('GET /engines');
  removeEngine = this.#method('DELETE /engines/:name');
  clearSetupCache = this.#method('DELETE /setup-cache');

  login = this.#method('POST /login');
  logout = this.#method('DELETE /login');
  invitationOffer = (invitation: string): Promise<InvitationOffer> =>
    this.call('POST /session/invitation', { invitation });
  me = this.#method('GET /me');
  changeAccount = this.#method('PATCH /me');
  offerReset = (email: string): Promise<PasswordReset> => this.call('POST /password-resets', { email });

  workspaces = this.#method('GET /workspaces');
  createWorkspace = (name: string): Promise<Workspace> => this.call('POST /workspaces', { name });
  members = this.#method('GET /members');
  changeRole = (id: string, role: Role): Promise<Member> => this.call('PATCH /members/:id', id, { role });
  removeMember = this.#method('DELETE /members/:id');
  invitations = this.#method('GET /invitations');
  invite = this.#method('POST /invitations');
  withdrawInvitation = this.#method('DELETE /invitations/:id');
  tokens = this.#method('GET /tokens');
  createToken = this.#method('POST /tokens');
  revokeToken = this.#method('DELETE /tokens/:id');
  audit = this.#method('GET /audit');

  async diff(runId: string, query?: QueryOf<'GET /runs/:id/diff'>): Promise<Buffer> {
    const response = await this.send('GET /runs/:id/diff', runId, query);
    return Buffer.from(await response.arrayBuffer());
  }

  /** Yields each event once until the run ends, however often the connection breaks. */
  async *followEvents(
    runId: string,
    verbosity: Verbosity,
  ): AsyncGenerator<RunEvent | 'connected' | 'disconnected'> {
    for (let after = 0; ; await delay(RECONNECT_MS)) {
      try {
        const { body } = await this.send('GET /runs/:id/events/stream', runId, { after, verbosity });
        yield 'connected';
        for await (const message of body
          ?.pipeThrough(new TextDecoderStream())
          .pipeThrough(new EventSourceParserStream()) ?? []) {
          if (message.event === 'end') return;
          const event = JSON.parse(message.data) as RunEvent;
          after = event.seq;
          yield event;
        }
      } catch (error) {
        if (!isOutage(error)) throw error;
      }
      yield 'disconnected';
    }
  }

  #method<S extends JsonSignature>(signature: S): Method<S> {
    return (...args) => this.call(signature, ...args);
  }
}
