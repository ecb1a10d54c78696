import { useQuery } from '@tanstack/react-query';
import { FolderGit2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { formatUsd } from '../../domain/usage/budget';
import { FORGE_NAMES } from '../../domain/forge/forge';
import { locateForge } from '../../domain/forge/location';
import { isOverBudget, type Project } from '../../domain/project/project';
import { queries } from '../data/queries';
import { ArchiveButton } from '../ui/archive-button';
import { Tag } from '../ui/tag';
import { useMay } from '../ui/use-may';
import { ProjectButton } from './project-dialog';
import { SettingsList } from './settings-list';

function spendingOf({ spentThisMonthUsd: spent, monthlyBudgetUsd: budget }: Project): string {
  if (budget) return `${formatUsd(spent)} of ${formatUsd(budget)} this month`;
  return spent > 0 ? `${formatUsd(spent)} this month` : '';
}

function forgeNameOf(project: Project): string {
  const forge = locateForge(project);
  return forge ? FORGE_NAMES[forge.kind] : '';
}

export function ProjectsPage(): ReactNode {
  const mayOpen = useMay('member');
  return (
    <SettingsList
      query={useQuery(queries.projects())}
      icon={FolderGit2}
      needs="admin"
      noun="projects"
      intro="A project is one git repository, and what an agent needs to work on it. Open one to try its tests in a sandbox."
      add={<ProjectButton label="Add a project" />}
      entryOf={(project) => ({
        key: project.id,
        name: (
          <>
            {mayOpen ? (
              <Link to={project.id} className="link">
                {project.name}
              </Link>
            ) : (
              project.name
            )}
            {project.baseBranch && <Tag>{project.baseBranch}</Tag>}
            {project.archivedAt && <Tag>archived</Tag>}
          </>
        ),
        detail: (
          <>
            {[project.repoUrl, forgeNameOf(project), spendingOf(project)].filter(Boolean).join(' · ')}
            {isOverBudget(project) && !project.archivedAt && (
              <span className="block text-failed">
                Over budget. Its agents are stopped until next month, or until the monthly budget is raised.
              </span>
            )}
          </>
        ),
        actions: (
          <>
            <ProjectButton label={`Edit ${project.name}`} project={project} />
            <ArchiveButton of="projects" id={project.id} isArchived={project.archivedAt !== null} />
          </>
        ),
      })}
    />
  );
}
