import { useQuery } from '@tanstack/react-query';
import { Plus, Workflow as WorkflowIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Workflow } from '../../domain/workflow/saved';
import { queries } from '../data/queries';
import { useProjects } from '../data/use-projects';
import { RepoWorkflowsOfChoice } from '../environment/repo-workflows';
import { LinkButton } from '../ui/button';
import { KindIcon } from '../ui/kind';
import { PageHeader } from '../ui/page';
import { Empty, Loaded } from '../ui/states';
import { Tag } from '../ui/tag';
import { Ago } from '../ui/time';
import { useMay } from '../ui/use-may';
import { StartWorkflowButton } from './start-workflow-button';

export function WorkflowsPage(): ReactNode {
  const query = useQuery(queries.workflows());
  const maySave = useMay('member');
  return (
    <>
      <PageHeader title="Workflows">
        {maySave && (
          <LinkButton tone="primary" icon={Plus} to="new">
            New workflow
          </LinkButton>
        )}
      </PageHeader>
      <Loaded query={query}>
        {(workflows) =>
          workflows.length === 0 ? (
            <Empty
              icon={WorkflowIcon}
              title="No saved workflows yet"
              action={maySave && <LinkButton to="new">Start from an example</LinkButton>}
            >
              A workflow puts tests and a person's approval between an agent and the result.
            </Empty>
          ) : (
            <ul aria-label="Workflows">
              {workflows.map((workflow) => (
                <WorkflowRow key={workflow.id} workflow={workflow} />
              ))}
            </ul>
          )
        }
      </Loaded>
      {maySave && <RepoWorkflowsOfChoice />}
    </>
  );
}

function WorkflowRow({ workflow }: { workflow: Workflow }): ReactNode {
  const { nameOf } = useProjects();
  return (
    <li className="relative flex h-12 items-center gap-3 border-b gutter hover:bg-hover/60">
      <KindIcon kind="workflow" />
      <Link to={workflow.id} className="truncate font-medium after:absolute after:inset-0">
        {workflow.name}
      </Link>
      <Tag>v{workflow.version}</Tag>
      <span className="flex-1" />
      <span className="w-32 truncate text-muted max-md:hidden">{nameOf(workflow.projectId)}</span>
      <span className="w-32 text-muted max-sm:hidden">
        Saved <Ago at={workflow.createdAt} />
      </span>
      <StartWorkflowButton workflow={workflow} className="relative" />
    </li>
  );
}
