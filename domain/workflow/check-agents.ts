// Whether each agent can honour its node's settings and its profile's, as far as that is known before a run.
import type { AgentName, Reasoning } from '../agent/agent';
import { chooseAgent } from '../agent/choice';
import type { Profile } from '../agent/profile';
import { Refusal } from '../common/refusal';
import { IN_SCRIPT } from './check-expressions';
import { type AgentNode, allNodes, type Definition } from './definition';
import { isTemplate } from './expression';
import { atKey, suggest, type Finding } from './findings';

export function checkAgents({ nodes }: Definition, profiles: Profile[]): Finding[] {
  return allNodes(nodes).flatMap(({ node, path }) => {
    const fault = node.kind === 'agent' && faultOf(node, profiles);
    return fault ? atKey(fault.field in node ? [...path, fault.field] : path, fault.message) : [];
  });
}

function faultOf(node: AgentNode, profiles: Profile[]): { field: string; message: string } | undefined {
  if (isTemplate(node.profile)) return undefined;
  const profile = profiles.find(({ name }) => name === node.profile) ?? null;
  if (node.profile && !profile) {
    const names = profiles.map(({ name }) => name);
    const hint = names.length > 0 ? suggest(node.profile, names) : 'Add that profile first.';
    return { field: 'profile', message: `names the unknown profile "${node.profile}". ${hint}` };
  }
  if (isTemplate(node.agent)) return undefined;

  const own = {
    agent: (node.agent ?? (profile ? null : 'claude')) as AgentName | null,
    model: node.model ?? null,
    reasoning: isTemplate(node.reasoning) ? null : ((node.reasoning ?? null) as Reasoning | null),
    budget: node.budget ? { tokens: 1 } : {},
    limits: {},
  };
  try {
    const { agent } = chooseAgent(own, profile);
    return agent === 'command' && isTemplate(node.prompt)
      ? { field: 'prompt', message: IN_SCRIPT }
      : undefined;
  } catch (error) {
    const [refused] = (error instanceof Refusal && error.errors) || [];
    if (!refused) throw error;
    return { field: refused.field, message: `cannot be honoured: ${refused.message}.` };
  }
}
