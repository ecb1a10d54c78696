import { useQuery } from '@tanstack/react-query';
import type { Project } from '../../domain/project/project';
import { queries } from './queries';

/** The shell waits for the first read, so this is never empty for want of it. */
export function useProjects(): { active: Project[]; nameOf: (id: string | null) => string } {
  const { data: projects = [] } = useQuery(queries.projects());
  return {
    active: projects.filter(({ archivedAt }) => !archivedAt),
    nameOf: (id) => projects.find((project) => project.id === id)?.name ?? '',
  };
}
