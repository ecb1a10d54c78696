import { useQuery } from '@tanstack/react-query';
import { Save, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useNavigate, useParams } from 'react-router';
import { useEventCallback, useSessionStorage } from 'usehooks-ts';
import type { Workflow } from '../../domain/workflow/saved';
import { api } from '../data/api';
import { queries } from '../data/queries';
import { queryClient } from '../data/query-client';
import { Select } from '../forms/fields';
import { ActionButton } from '../ui/action-button';
import { Button } from '../ui/button';
import { Notice } from '../ui/notice';
import { PageHeader } from '../ui/page';
import { Loaded } from '../ui/states';
import { useMe } from '../ui/use-may';
import { useUrlState } from '../ui/use-url-state';
import { DefinitionGraph } from './definition-graph';
import { StartWorkflowButton } from './start-workflow-button';
import starter from './starter.yaml?raw';
import { useCheck } from './use-check';
import { YamlEditor } from './yaml-editor';

export function WorkflowPage(): ReactNode {
  const { id } = useParams();
  const [{ version }] = useUrlState();
  const query = useQuery({ ...queries.workflow(id ?? '', version), enabled: id !== undefined });
  const me = useMe();
  if (!id) return <Editor draftKey={`new ${me?.workspace.id ?? ''}`} />;
  return (
    <Loaded query={query}>
      {(saved) => <Editor key={`${id} ${version}`} draftKey={`${id} ${version ?? 'latest'}`} saved={saved} />}
    </Loaded>
  );
}

interface Draft {
  source: string;
  /** The version that it began from. */
  base?: number;
}

/** A draft lasts as long as its tab, through reloads and visits to other pages and workspaces. */
function Editor({ saved, draftKey }: { saved?: Workflow; draftKey: string }): ReactNode {
  const navigate = useNavigate();
  const [draft, setDraft, dropDraft] = useSessionStorage<Draft | null>(`draft ${draftKey}`, null);
  const original = (saved?.source ?? starter).replaceAll('\r\n', '\n');
  const source = draft?.source ?? original;
  const base = draft?.base ?? saved?.version;
  const { findings, graph, name } = useCheck(source);
  const { data: workflows } = useQuery(queries.workflows());

  const latest = workflows?.find(({ id }) => id === saved?.id);
  // Saving goes by the name in the text, whichever workflow is open.
  const target = workflows?.find((workflow) => workflow.name === (name ?? saved?.name));
  const isEdited = source !== original;
  const hasErrors = findings?.some(({ severity }) => severity === 'error') ?? false;
  // Just after a save, `latest` is still the version before it.
  const canSave = isEdited || !saved || saved.version < (latest?.version ?? 0);

  // CodeMirror is configured anew whenever this changes.
  const edit = useEventCallback((text: string) =>
    text === original ? dropDraft() : setDraft({ source: text, base }),
  );
  const save = async (): Promise<void> => {
    const workflow = await api.call('POST /workflows', { source });
    queryClient.setQueryData(['workflows', workflow.id, undefined], workflow);
    dropDraft();
    await navigate(`/workflows/${workflow.id}`, { replace: true });
  };

  return (
    <>
      <PageHeader title={saved?.name ?? 'New workflow'}>
        {isEdited && (
          <Button tone="quiet" icon={Undo2} onClick={dropDraft}>
            Discard
          </Button>
        )}
        {saved && latest && <VersionSelect shown={saved.version} latest={latest.version} />}
        <ActionButton
          tone={canSave ? 'primary' : 'plain'}
          icon={Save}
          action={save}
          disabled={hasErrors || !canSave}
        >
          {canSave && target
            ? `Save as ${target === latest ? '' : `${target.name} `}v${target.version + 1}`
            : 'Save'}
        </ActionButton>
        {latest && !canSave && <StartWorkflowButton workflow={latest} tone="primary" />}
      </PageHeader>
      {isEdited && latest && base !== undefined && base < latest.version && (
        <div className="border-b py-2 gutter">
          <Notice tone="waiting">
            This draft began from v{base}. Saving it undoes what has changed up to{' '}
            <Link to={`?version=${latest.version}`} target="_blank" className="link underline">
              v{latest.version}
            </Link>
            .
          </Notice>
        </div>
      )}
      <div className="grid min-h-0 flex-1 grid-rows-[3fr_2fr] lg:grid-cols-2 lg:grid-rows-1">
        <YamlEditor value={source} onChange={edit} findings={findings} />
        <DefinitionGraph graph={graph} isStale={hasErrors} />
      </div>
    </>
  );
}

function VersionSelect({ shown, latest }: { shown: number; latest: number }): ReactNode {
  const [, setParams] = useUrlState();
  const earlier = Array.from({ length: latest - 1 }, (_, index) => latest - 1 - index);
  return (
    <Select
      aria-label="Version"
      none={`v${latest} (latest)`}
      options={earlier.map((version) => ({ value: String(version), label: `v${version}` }))}
      value={shown === latest ? '' : shown}
      onChange={(event) => setParams({ version: event.target.value })}
    />
  );
}
