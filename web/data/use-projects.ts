import { useQuery } from '@tanstack/react-query';
import type { Project } from '../../domain/project/project';
import { queries } from './queries';

/** The shell waits until the projects have loaded, so an empty list means that there are none. */
export function useProjects(): { active: Project[]; nameOf: (id: string | null) => string } {
  const { data: projects = [] } = useQuery(queries.projects());
  return {
    active: projects.filter(({ archivedAt }) => !archivedAt),
    nameOf: (id) => projects.find((project) => project.id === id)?.name ?? '',
  };
}
