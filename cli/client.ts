import { setTimeout as delay } from 'node:timers/promises';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import type { ChatAccount, LinkCode } from '../domain/channel/account';
import type { Channel, ChannelChanges, ChannelInput, ChannelTest } from '../domain/channel/channel';
import type { Notification } from '../domain/channel/notification';
import type { AuditEntry } from '../domain/people/audit';
import type { Role } from '../domain/common/shapes';
import type { Capacity } from '../domain/engine/engine';
import type { RunEvent, Verbosity } from '../domain/run/event';
import type { IssueSummary } from '../domain/forge/forge';
import type { Health } from '../domain/engine/health';
import type { LeftAside } from '../domain/run/left-aside';
import type { Page } from '../domain/common/page';
import type {
  AccountChanges,
  Invitation,
  InvitationInput,
  InvitationOffer,
  Member,
  NewInvitation,
  NewToken,
  PasswordReset,
  Token,
  TokenInput,
  Workspace,
} from '../domain/people/people';
import type { Profile, ProfileChanges, ProfileInput } from '../domain/agent/profile';
import type { Project, ProjectChanges, ProjectInput } from '../domain/project/project';
import type { PublishInput } from '../domain/publishing/publication';
import type { Problem } from '../domain/common/refusal';
import type {
  Decision,
  DeletedRun,
  DiffQuery,
  FollowUpInput,
  ReplayInput,
  Run,
  Signal,
} from '../domain/run/run';
import type { Secret, SecretChanges, SecretInput } from '../domain/secret/secret';
import type { NewSession, SignIn, Viewer } from '../domain/people/session';
import type { Task, TaskChanges, TaskInput } from '../domain/task/task';
import type { RunTree } from '../domain/run/tree';
import type { Delivery, FullDelivery } from '../domain/trigger/delivery';
import type { MailboxTest } from '../domain/trigger/email';
import type { Preview } from '../domain/trigger/schedule';
import type { Trigger, TriggerChanges } from '../domain/trigger/trigger';
import type { Attachment, Snapshot } from '../domain/task/upload';
import type { UsageReport } from '../domain/usage/usage';
import type { Validation, Workflow, WorkflowInput, WorkflowRunInput } from '../domain/workflow/saved';

export type Query = Record<string, string | number | undefined>;

interface Call {
  query?: Query;
  body?: unknown;
  /** For signing in and out, which are outside the API's own. */
  prefix?: string;
}

export interface ClientOptions {
  /** By name. Default: the one that the token belongs to. */
  workspace?: string;
  channel?: 'api' | 'cli' | 'mcp';
}

/** The API answered, and said no. */
export class ApiError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.detail);
  }
}

/** Anything but a refusal passes: a broken connection, or a server that is restarting. */
export function isOutage(error: unknown): boolean {
  return !(error instanceof ApiError) || error.problem.status >= 500;
}

const RECONNECT_MS = 500;

export class RuntreeClient {
  constructor(
    readonly url: string,
    private readonly token: string,
    private readonly options: ClientOptions = {},
  ) {}

  health = (): Promise<Health> => this.#json('GET', '/health');

  projects = (query: Query): Promise<Page<Project>> => this.#json('GET', '/projects', { query });
  project = (id: string): Promise<Project> => this.#json('GET', `/projects/${id}`);
  createProject = (body: ProjectInput): Promise<Project> => this.#json('POST', '/projects', { body });
  editProject = (id: string, body: ProjectChanges): Promise<Project> =>
    this.#json('PATCH', `/projects/${id}`, { body });
  archiveProject = (id: string, verb: 'archive' | 'unarchive'): Promise<Project> =>
    this.#json('POST', `/projects/${id}/${verb}`);
  uploadSnapshot = (projectId: string, commit: string, pack: Buffer): Promise<Snapshot> =>
    this.#json('POST', `/projects/${projectId}/snapshots`, { query: { commit }, body: pack });

  profiles = (query: Query): Promise<Page<Profile>> => this.#json('GET', '/profiles', { query });
  profile = (id: string): Promise<Profile> => this.#json('GET', `/profiles/${id}`);
  createProfile = (body: Partial<ProfileInput>): Promise<Profile> =>
    this.#json('POST', '/profiles', { body });
  editProfile = (id: string, body: ProfileChanges): Promise<Profile> =>
    this.#json('PATCH', `/profiles/${id}`, { body });

  tasks = (query: Query): Promise<Page<Task>> => this.#json('GET', '/tasks', { query });
  task = (id: string): Promise<Task> => this.#json('GET', `/tasks/${id}`);
  createTask = (body: TaskInput): Promise<Task> => this.#json('POST', '/tasks', { body });
  editTask = (id: string, body: TaskChanges): Promise<Task> => this.#json('PATCH', `/tasks/${id}`, { body });
  archiveTask = (id: string, verb: 'archive' | 'unarchive'): Promise<Task> =>
    this.#json('POST', `/tasks/${id}/${verb}`);
  startRun = (taskId: string): Promise<Run> => this.#json('POST', `/tasks/${taskId}/runs`);
  restartTask = (id: string, body: TaskChanges): Promise<Run> =>
    this.#json('POST', `/tasks/${id}/restart`, { body });

  runs = (query: Query): Promise<Page<Run>> => this.#json('GET', '/runs', { query });
  run = (id: string): Promise<Run> => this.#json('GET', `/runs/${id}`);
  cancelRun = (id: string): Promise<Run> => this.#json('POST', `/runs/${id}/cancel`);
  deleteRun = (id: string): Promise<DeletedRun> => this.#json('DELETE', `/runs/${id}`);
  replayRun = (id: string, body: ReplayInput): Promise<Run> =>
    this.#json('POST', `/runs/${id}/replay`, { body });
  followUp = (id: string, body: FollowUpInput): Promise<Run> =>
    this.#json('POST', `/runs/${id}/follow-up`, { body });
  publishRun = (id: string, body: PublishInput): Promise<Run> =>
    this.#json('POST', `/runs/${id}/publish`, { body });
  issues = (projectId: string, query: Query): Promise<Page<IssueSummary>> =>
    this.#json('GET', `/projects/${projectId}/issues`, { query });
  events = (runId: string, query: Query): Promise<Page<RunEvent>> =>
    this.#json('GET', `/runs/${runId}/events`, { query });

  tree = (runId: string): Promise<RunTree> => this.#json('GET', `/runs/${runId}/tree`);
  decide = (runId: string, body: Decision): Promise<Run> =>
    this.#json('POST', `/runs/${runId}/decision`, { body });
  signal = (runId: string, name: string, body: unknown): Promise<Signal> =>
    this.#json('POST', `/runs/${runId}/signals/${encodeURIComponent(name)}`, { body });

  workflows = (query: Query): Promise<Page<Workflow>> => this.#json('GET', '/workflows', { query });
  workflow = (id: string): Promise<Workflow> => this.#json('GET', `/workflows/${id}`);
  validateWorkflow = (source: string): Promise<Validation> =>
    this.#json('POST', '/workflows/validate', { body: { source } });
  saveWorkflow = (body: WorkflowInput): Promise<Workflow> => this.#json('POST', '/workflows', { body });
  startWorkflow = (id: string, body: Partial<WorkflowRunInput>): Promise<Run> =>
    this.#json('POST', `/workflows/${id}/runs`, { body });

  channels = (query: Query): Promise<Page<Channel>> => this.#json('GET', '/channels', { query });
  createChannel = (body: ChannelInput): Promise<Channel> => this.#json('POST', '/channels', { body });
  editChannel = (id: string, body: ChannelChanges): Promise<Channel> =>
    this.#json('PATCH', `/channels/${id}`, { body });
  removeChannel = (id: string): Promise<unknown> => this.#send('DELETE', `/channels/${id}`);
  testChannel = (id: string): Promise<ChannelTest> => this.#json('POST', `/channels/${id}/test`);
  notifications = (channelId: string, query: Query): Promise<Page<Notification>> =>
    this.#json('GET', `/channels/${channelId}/notifications`, { query });
  createLinkCode = (channelId: string): Promise<LinkCode> =>
    this.#json('POST', `/channels/${channelId}/link-codes`);
  chatAccounts = (): Promise<Page<ChatAccount>> => this.#json('GET', '/chat-accounts');
  unlinkChatAccount = (id: string): Promise<unknown> => this.#send('DELETE', `/chat-accounts/${id}`);

  triggers = (query: Query): Promise<Page<Trigger>> => this.#json('GET', '/triggers', { query });
  createTrigger = (body: TriggerChanges): Promise<Trigger> => this.#json('POST', '/triggers', { body });
  editTrigger = (id: string, body: TriggerChanges): Promise<Trigger> =>
    this.#json('PATCH', `/triggers/${id}`, { body });
  switchTrigger = (id: string, verb: 'pause' | 'resume' | 'rotate-secret'): Promise<Trigger> =>
    this.#json('POST', `/triggers/${id}/${verb}`);
  removeTrigger = (id: string): Promise<unknown> => this.#send('DELETE', `/triggers/${id}`);
  runSchedule = (id: string): Promise<Delivery> => this.#json('POST', `/triggers/${id}/run`);
  previewSchedule = (query: Query): Promise<Preview> => this.#json('GET', '/schedule-preview', { query });
  testMailbox = (id: string): Promise<MailboxTest> => this.#json('POST', `/triggers/${id}/test`);
  deliveries = (triggerId: string, query: Query): Promise<Page<Delivery>> =>
    this.#json('GET', `/triggers/${triggerId}/deliveries`, { query });
  delivery = (id: string): Promise<FullDelivery> => this.#json('GET', `/deliveries/${id}`);
  retryDelivery = (id: string): Promise<Delivery> => this.#json('POST', `/deliveries/${id}/retry`);

  engines = (): Promise<Capacity> => this.#json('GET', '/engines');
  clearSetupCache = (): Promise<unknown> => this.#send('DELETE', '/setup-cache');
  removeEngine = (name: string): Promise<unknown> =>
    this.#send('DELETE', `/engines/${encodeURIComponent(name)}`);

  secrets = (): Promise<Page<Secret>> => this.#json('GET', '/secrets');
  setSecret = (body: SecretInput): Promise<Secret> => this.#json('POST', '/secrets', { body });
  editSecret = (name: string, body: SecretChanges): Promise<Secret> =>
    this.#json('PATCH', `/secrets/${encodeURIComponent(name)}`, { body });
  uploadAttachment = (name: string, content: Buffer): Promise<Attachment> =>
    this.#json('POST', '/attachments', { query: { name }, body: content });

  login = (body: SignIn): Promise<NewSession> => this.#json('POST', '/login', { body, prefix: '' });
  logout = (): Promise<unknown> => this.#send('DELETE', '/login', { prefix: '' });
  invitationOffer = (invitation: string): Promise<InvitationOffer> =>
    this.#json('POST', '/session/invitation', { body: { invitation }, prefix: '' });
  me = (): Promise<Viewer> => this.#json('GET', '/me');
  changeAccount = (body: AccountChanges): Promise<Viewer> => this.#json('PATCH', '/me', { body });
  offerReset = (email: string): Promise<PasswordReset> =>
    this.#json('POST', '/password-resets', { body: { email } });

  workspaces = (): Promise<Page<Workspace>> => this.#json('GET', '/workspaces');
  createWorkspace = (name: string): Promise<Workspace> =>
    this.#json('POST', '/workspaces', { body: { name } });
  members = (): Promise<Page<Member>> => this.#json('GET', '/members');
  changeRole = (id: string, role: Role): Promise<Member> =>
    this.#json('PATCH', `/members/${id}`, { body: { role } });
  removeMember = (id: string): Promise<unknown> => this.#send('DELETE', `/members/${id}`);
  invitations = (): Promise<Page<Invitation>> => this.#json('GET', '/invitations');
  invite = (body: InvitationInput): Promise<NewInvitation> => this.#json('POST', '/invitations', { body });
  withdrawInvitation = (id: string): Promise<unknown> => this.#send('DELETE', `/invitations/${id}`);
  tokens = (query: Query): Promise<Page<Token>> => this.#json('GET', '/tokens', { query });
  createToken = (body: TokenInput): Promise<NewToken> => this.#json('POST', '/tokens', { body });
  revokeToken = (id: string): Promise<unknown> => this.#send('DELETE', `/tokens/${id}`);
  audit = (query: Query): Promise<Page<AuditEntry>> => this.#json('GET', '/audit', { query });
  leftAside = (runId: string): Promise<Page<LeftAside>> => this.#json('GET', `/runs/${runId}/left-aside`);
  usage = (query: Query): Promise<UsageReport> => this.#json('GET', '/usage', { query });

  async removeSecret(name: string): Promise<void> {
    await this.#send('DELETE', `/secrets/${encodeURIComponent(name)}`);
  }

  async removeProfile(id: string): Promise<void> {
    await this.#send('DELETE', `/profiles/${id}`);
  }

  async diff(runId: string, query?: DiffQuery): Promise<Buffer> {
    return Buffer.from(await (await this.#send('GET', `/runs/${runId}/diff`, { query })).arrayBuffer());
  }

  /** Yields each event once until the run ends, however often the connection breaks. */
  async *followEvents(
    runId: string,
    verbosity: Verbosity,
  ): AsyncGenerator<RunEvent | 'connected' | 'disconnected'> {
    for (let after = 0; ; await delay(RECONNECT_MS)) {
      try {
        const { body } = await this.#send('GET', `/runs/${runId}/events/stream`, {
          query: { after, verbosity },
        });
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

  async #json<Result>(method: string, path: string, call?: Call): Promise<Result> {
    return (await (await this.#send(method, path, call)).json()) as Result;
  }

  async #send(
    method: string,
    path: string,
    { query = {}, body, prefix = '/api/v1' }: Call = {},
  ): Promise<Response> {
    const { workspace, channel = 'cli' } = this.options;
    const url = new URL(`${this.url.replace(/\/+$/, '')}${prefix}${path}`);
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }

    const response = await fetch(url, {
      method,
      headers: {
        authorization: `Bearer ${this.token}`,
        'content-type': Buffer.isBuffer(body) ? 'application/octet-stream' : 'application/json',
        'runtree-channel': channel,
        ...(workspace && { 'runtree-workspace': encodeURIComponent(workspace) }),
      },
      body: Buffer.isBuffer(body) ? body : JSON.stringify(body),
    }).catch((cause: unknown) => {
      throw new Error(
        `Runtree does not answer at ${this.url}. Start it with \`runtree up\`, or set RUNTREE_URL.`,
        { cause },
      );
    });
    if (response.ok) return response;

    if (response.headers.get('content-type')?.includes('problem+json')) {
      throw new ApiError((await response.json()) as Problem);
    }
    const { status, statusText: title } = response;
    throw new ApiError({
      type: 'about:blank',
      title,
      status,
      detail: `${this.url} answered ${status} ${title}. Is it Runtree's address?`,
    });
  }
}

/** Every item of a list, a page at a time. */
export async function* allPages<Item>(
  read: (cursor: string | undefined) => Promise<Page<Item>>,
): AsyncGenerator<Item> {
  let cursor: string | undefined;
  do {
    const page = await read(cursor);
    yield* page.items;
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
}
