import { useQuery } from '@tanstack/react-query';
import { AGENTS } from '../../domain/agent/agent';
import type { Task } from '../../domain/task/task';
import { queries } from '../data/queries';

/** The names of a task's profile and agent. A task without an agent has its profile's. */
export function useAgentNames(task: Task): { profile?: string; agent?: string } {
  const profile = useQuery(queries.profiles()).data?.find(({ id }) => id === task.profileId);
  const agent = task.agent ?? profile?.agent;
  return { profile: profile?.name, agent: agent && AGENTS[agent].label };
}
