import { useQuery } from '@tanstack/react-query';
import { type Project, projectLabel } from '../../domain/project/project';
import { queries } from './queries';

interface Projects {
  active: Project[];
  nameOf: (id: string | null) => string;
  /** For where work starts. It says if the project is archived or over its budget. */
  labelOf: (id: string | null) => string;
  /** The active projects, and those of the chosen that have been archived since. */
  optionsWith: (...chosen: (string | null | undefined)[]) => { value: string; label: string }[];
}

/** The shell waits until the projects have loaded, so an empty list means that there are none. */
export function useProjects(): Projects {
  const { data: projects = [] } = useQuery(queries.projects());
  return {
    active: projects.filter(({ archivedAt }) => !archivedAt),
    nameOf: (id) => projects.find((project) => project.id === id)?.name ?? '',
    labelOf: (id) => projects.filter((project) => project.id === id).map(projectLabel)[0] ?? '',
    optionsWith: (...chosen) =>
      projects
        .filter(({ id, archivedAt }) => !archivedAt || chosen.includes(id))
        .map((project) => ({ value: project.id, label: projectLabel(project) })),
  };
}
