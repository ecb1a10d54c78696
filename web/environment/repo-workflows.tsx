import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { itemsOf } from '../../domain/environment/consent';
import { type RepoWorkflow, WORKFLOWS_FOLDER } from '../../domain/environment/workflows';
import { queries } from '../data/queries';
import { useProjects } from '../data/use-projects';
import { StartWorkflowButton } from '../editor/start-workflow-button';
import { Select } from '../forms/fields';
import { KindIcon } from '../ui/kind';
import { Notice } from '../ui/notice';
import { Section } from '../ui/page';
import { Loaded } from '../ui/states';
import { useUrlState } from '../ui/use-url-state';
import { ConsentNotice } from './consent-notice';

const TITLE = `Workflows in ${WORKFLOWS_FOLDER}`;

export function RepoWorkflows({ projectId }: { projectId: string }): ReactNode {
  return (
    <Section title={TITLE}>
      <List projectId={projectId} />
    </Section>
  );
}

/** No repository is read until one is chosen, since that may be a download. */
export function RepoWorkflowsOfChoice(): ReactNode {
  const { active, optionsWith } = useProjects();
  const [{ project }, setUrl] = useUrlState();
  if (active.length === 0) return null;
  const chosen = active.find(({ id }) => id === project);
  const choice = (
    <Select
      aria-label="Repository"
      none="Choose a project…"
      options={optionsWith()}
      value={chosen?.id ?? ''}
      onChange={({ target }) => setUrl({ project: target.value })}
    />
  );
  return (
    <div className="py-5 gutter">
      <Section title={TITLE} action={choice}>
        {chosen && <List projectId={chosen.id} />}
      </Section>
    </div>
  );
}

function List({ projectId }: { projectId: string }): ReactNode {
  return (
    <div className="card">
      <Loaded query={useQuery(queries.repoWorkflows(projectId))}>
        {(workflows) =>
          workflows.length === 0 ? (
            <p className="p-3 text-muted">The base branch has none.</p>
          ) : (
            <ul className="divide-y">
              {workflows.map((workflow) => (
                <Row key={workflow.path} projectId={projectId} workflow={workflow} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </div>
  );
}

function Row({ projectId, workflow }: { projectId: string; workflow: RepoWorkflow }): ReactNode {
  const { name, path, description, errors, needsConsent } = workflow;
  const isReady = errors.length === 0 && itemsOf(needsConsent).length === 0;
  return (
    <li className="space-y-2 px-3 py-2.5">
      <div className="flex items-center gap-3">
        <KindIcon kind="workflow" />
        <div className="min-w-0 flex-1 wrap-anywhere">
          <h3 className="font-medium">{name}</h3>
          <p className="line-clamp-2 text-xs text-muted">{description ?? path}</p>
        </div>
        {isReady && <StartWorkflowButton workflow={{ ...workflow, projectId }} />}
      </div>
      {errors.length > 0 && (
        <Notice tone="failed">
          {errors.map(({ line = 1, field, message }, index) => (
            <p key={index}>
              Line {line}: {field} {message}
            </p>
          ))}
        </Notice>
      )}
      <ConsentNotice projectId={projectId} missing={needsConsent} />
    </li>
  );
}
