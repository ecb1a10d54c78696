import type { AgentName } from '../../domain/agent';
import type { Agent } from './agent';
import { claude } from './claude';
import { command } from './command';

export const agents: Record<AgentName, Agent> = { claude, command };
