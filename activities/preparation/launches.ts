// How the runner is to start a run's agent or command.
import { AGENTS } from '../../domain/agent/agent';
import { modelBehind } from '../../domain/agent/cloud-models';
import { isSignIn, SIGN_IN_HOSTS } from '../../domain/agent/provider';
import { shellWord } from '../../domain/common/text';
import type { EventDraft } from '../../domain/run/event';
import type { SandboxRun } from '../../domain/run/stored';
import { sandboxId } from '../../domain/run/turn';
import { asScript } from '../../domain/sandbox/environment';
import type { Job } from '../../domain/sandbox/sandbox';
import { STARTING_AFRESH } from '../../images/frames';
import { questionsLeft } from '../../operations/messages/questions';
import { conversationFor, earlierRuns } from '../../operations/runs/earlier-runs';
import { revealVariables } from '../../operations/secrets/reveal';
import { agents } from '../agents';
import type { LaunchOptions } from '../agents/agent';
import { type Brief, briefing } from '../agents/briefing';
import { withConduct } from '../agents/conduct';
import type { Entry } from '../containers/archive';
import type { WorkerContext } from '../context';
import { type Credential, modelAccess } from './access';
import { networkVariables } from './environment';
import { messagesForPrompt } from './messages';
import * as layout from '../../images/layout';

export interface Launches extends Pick<
  Job,
  | 'launch'
  | 'resume'
  | 'steering'
  | 'isScriptTask'
  | 'questionsLeft'
  | 'messagesInPrompt'
  | 'statePaths'
  | 'usesGateway'
> {
  entries: Entry[];
  events: EventDraft[];
}

export async function launchesOf(
  context: WorkerContext,
  run: SandboxRun,
  credential: Credential | undefined,
  brief: Omit<Brief, 'earlier'>,
): Promise<Launches> {
  const { agent: name, reasoning, profile } = run.spec;
  if (name === 'command' || !credential) return scriptLaunch(run);

  const agent = agents[name];
  const usesGateway = !isSignIn(credential.provider);
  const named = run.spec.model ?? ((usesGateway && AGENTS[name].defaultModel) || null);
  const model = named && credential.cloud ? modelBehind(credential.cloud, named) : named;
  const earlier = await earlierRuns(context, run);
  const conversation = await conversationFor(context, run, earlier, credential.cloud?.provider);
  const messages = await messagesForPrompt(context.db, run, earlier);
  // A fresh start keeps the id, so that it is known however the run ends.
  const sessionId = conversation?.sessionId ?? run.id;
  const { mcpServers, programs } = await mcpServersOf(context, run);
  const access = modelAccess(credential, context.gateway.tokenFor(sandboxId(run)));
  const launchOptions = (resume: boolean): LaunchOptions => ({
    model,
    reasoning,
    mcpServers,
    access,
    prompt: messages.promptWith(briefing({ ...brief, earlier: resume ? [] : earlier }), { resume }),
    instructions: withConduct(profile?.instructions),
    conversation: { id: sessionId, resume },
  });

  const isLost = !conversation && (run.turn > 1 || earlier.some(({ usage }) => usage.calls > 0));
  return {
    launch: agent.launch(launchOptions(false)),
    resume: conversation && agent.launch(launchOptions(true)),
    steering: {
      resume: agent.launch({ ...launchOptions(true), prompt: '' }),
      sessionId,
      modelHosts: isSignIn(credential.provider) ? SIGN_IN_HOSTS[credential.provider] : [],
    },
    questionsLeft: await questionsLeft(context.db, run),
    messagesInPrompt: messages.ids,
    statePaths: agent.statePaths,
    usesGateway,
    entries: [
      ...programs,
      ...(conversation ? [{ path: layout.EARLIER_CONVERSATION, content: conversation.archive }] : []),
    ],
    events: [
      {
        type: 'lifecycle',
        text: `${conversation ? 'Continuing the' : 'Beginning a'} conversation`,
        data: { sessionId },
      },
      ...(isLost ? [{ type: 'notice' as const, text: STARTING_AFRESH }] : []),
    ],
  };
}

/** Like `-e`, except for the status 1, with which tools such as grep, diff and `npm outdated` report a finding. */
const END_UNLESS_FINDING = `trap 'for __status in $? "\${PIPESTATUS[@]}"; do ((__status < 2)) || exit $__status; done' ERR`;

function scriptLaunch({ kind, spec }: SandboxRun): Launches {
  // A script must not succeed just because its last line did. One that only reports may exit with 1: its schema judges it.
  const onlyReports = kind !== 'gate' && spec.readOnly && spec.outputSchema;
  const strictness = onlyReports
    ? ['-Eo', 'pipefail', '-c', `${END_UNLESS_FINDING}; source "$0"`]
    : ['-eo', 'pipefail'];
  return {
    launch: { command: ['bash', ...strictness, layout.PROMPT_FILE], env: {} },
    isScriptTask: kind === 'agent',
    statePaths: [],
    usesGateway: false,
    entries: [{ path: layout.PROMPT_FILE, content: asScript(spec.prompt) }],
    events: [],
  };
}

/** Each local server gets a script, since agents differ in which variables they pass on and which text they expand. */
async function mcpServersOf(
  context: WorkerContext,
  run: SandboxRun,
): Promise<Pick<LaunchOptions, 'mcpServers'> & { programs: Entry[] }> {
  const mcpServers: LaunchOptions['mcpServers'] = {};
  const programs: Entry[] = [];
  for (const [name, server] of Object.entries(run.spec.profile?.mcpServers ?? {})) {
    if ('url' in server) {
      mcpServers[name] = { url: server.url, headers: await revealVariables(context, run, server.headers) };
      continue;
    }
    const env = { ...networkVariables(), ...(await revealVariables(context, run, server.env)) };
    const lines = [
      '#!/bin/bash',
      ...Object.entries(env).map(([variable, value]) => `export ${variable}=${shellWord(value)}`),
      `exec -- ${[server.command, ...(server.args ?? [])].map(shellWord).join(' ')}`,
    ];
    const path = `${layout.MCP_SERVERS}/${name}`;
    programs.push({ path, content: lines.join('\n'), mode: 0o755 });
    mcpServers[name] = { command: path };
  }
  return { mcpServers, programs };
}
