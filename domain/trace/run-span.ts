// The span of a run. `TracedRun` is all that is read of a run, so it is the list of what may leave the install.
import type { AgentName } from '../agent/agent';
import { providerOf } from '../agent/choice';
import type { Cloud } from '../agent/cloud';
import type { FrozenProfile } from '../agent/profile';
import type { Provider } from '../agent/provider';
import type { Run } from '../run/run';
import type { TypeName } from '../run/stored';
import { type Attributes, idsOfRun, ifName, type RunIds, type Span, spanName } from './span';

type Shown =
  | 'id'
  | 'rootRunId'
  | 'parentRunId'
  | 'kind'
  | 'status'
  | 'outcome'
  | 'nodeId'
  | 'attempt'
  | 'triggerKind'
  | 'engine'
  | 'exitCode'
  | 'commit'
  | 'totalCostUsd'
  | 'unpricedRuns';

export interface TracedRun extends Pick<Run, Shown> {
  type: TypeName;
  workspace: string;
  project: string;
  workflow: string | null;
  agent: AgentName | null;
  model: string | null;
  /** As its profile names it. */
  provider: Provider | null;
  failureCode: string | null;
  isInBatch: boolean;
  isReused: boolean;
  /** The run that it follows up, replays or reuses. */
  predecessor: RunIds | null;
  createdAt: Date;
  finishedAt: Date;
}

/** The GenAI conventions' names, and Runtree's own where they have none. */
const PROVIDER_NAMES: Record<Provider | Cloud, string> = {
  anthropic: 'anthropic',
  openai: 'openai',
  google: 'gcp.gemini',
  github: 'github.copilot',
  chatgpt: 'openai',
  bedrock: 'aws.bedrock',
  vertex: 'gcp.vertex_ai',
  azure: 'azure.ai.openai',
};

/** Only a call knows whether a cloud served it, since that follows from its credential. */
export function providerNameOf({ agent, model, provider }: TracedRun, cloud?: Cloud): string | undefined {
  const profile = { provider } as FrozenProfile;
  const chosen = cloud ?? (agent && providerOf({ agent, model, profile, reasoning: null, budget: {} }));
  return chosen ? PROVIDER_NAMES[chosen] : undefined;
}

export function spanOfRun(run: TracedRun, publicUrl: string): Span {
  const { id, rootRunId, parentRunId, predecessor } = run;
  const node = nodeOf(run);
  const { name, attributes } = operationOf(run, node);
  const { origin, pathname } = new URL(`${publicUrl}/runs/${id}`);
  return {
    ...idsOfRun(run),
    parentSpanId: parentRunId ? idsOfRun({ id: parentRunId, rootRunId }).spanId : undefined,
    name,
    startMs: run.createdAt.getTime(),
    endMs: run.finishedAt.getTime(),
    errorType: run.status === 'failed' ? (run.failureCode ?? 'failed') : undefined,
    links: predecessor ? [idsOfRun(predecessor)] : [],
    attributes: {
      ...attributes,
      'runtree.workspace': run.workspace,
      'runtree.project': run.project,
      'runtree.run.id': id,
      'runtree.run.url': origin + pathname,
      'runtree.run.kind': run.kind,
      'runtree.run.node': node,
      'runtree.run.attempt': run.attempt,
      'runtree.run.trigger': run.triggerKind,
      'runtree.run.status': run.status,
      'runtree.run.outcome': ifName(run.outcome),
      'runtree.run.reused': run.isReused || undefined,
      'runtree.run.agent': run.agent,
      'runtree.run.engine': run.engine,
      'runtree.run.exit_code': run.exitCode,
      'runtree.run.total_cost_usd': run.totalCostUsd,
      'runtree.run.unpriced_runs': run.unpricedRuns || undefined,
      'vcs.ref.head.revision': run.commit,
    },
  };
}

/** An item's key is left out, since a batch makes a missing one from the first words of the prompt. */
function nodeOf({ nodeId, isInBatch }: TracedRun): string | undefined {
  if (!isInBatch) return ifName(nodeId);
  return /^_([a-z]+)/.exec(nodeId ?? '')?.[1] ?? 'item';
}

function operationOf(run: TracedRun, node: string | undefined): { name: string; attributes?: Attributes } {
  const { type, kind, agent } = run;
  if (type === 'sandbox' && agent && agent !== 'command') {
    return {
      name: spanName('invoke_agent', node ?? agent),
      attributes: {
        'gen_ai.operation.name': 'invoke_agent',
        'gen_ai.agent.name': node ?? agent,
        'gen_ai.provider.name': providerNameOf(run),
        'gen_ai.request.model': ifName(run.model),
      },
    };
  }
  const workflow = ifName(run.workflow);
  if (type === 'workflow' && workflow) {
    return {
      name: spanName('invoke_workflow', workflow),
      attributes: { 'gen_ai.operation.name': 'invoke_workflow', 'gen_ai.workflow.name': workflow },
    };
  }
  const sandbox = kind === 'agent' ? 'command' : kind;
  const what = type === 'sandbox' ? sandbox : type;
  return { name: spanName(what, node === what ? undefined : node) };
}
