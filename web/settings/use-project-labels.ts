import { useQuery } from '@tanstack/react-query';
import { projectLabel } from '../../domain/project/project';
import { queries } from '../data/queries';

interface ProjectLabels {
  labelOf: (id: string | null) => string;
  /** The active projects, and those of the chosen that have been archived since. */
  optionsWith: (...chosen: (string | null | undefined)[]) => { value: string; label: string }[];
}

/** For a place where projects are chosen. A label says if its project is archived or over its budget. */
export function useProjectLabels(): ProjectLabels {
  const { data: projects = [] } = useQuery(queries.projects());
  return {
    labelOf: (id) => projects.filter((project) => project.id === id).map(projectLabel)[0] ?? '',
    optionsWith: (...chosen) =>
      projects
        .filter(({ id, archivedAt }) => !archivedAt || chosen.includes(id))
        .map((project) => ({ value: project.id, label: projectLabel(project) })),
  };
}
