import { Download, GitPullRequest } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { flushSync } from 'react-dom';
import { CONFIG_PATH, type ConfigFile, readConfig } from '../../domain/environment/config';
import { locateForge } from '../../domain/forge/location';
import type { Project } from '../../domain/project/project';
import { api } from '../data/api';
import { YamlEditor } from '../editor/yaml-editor';
import { useOpenRun } from '../run/use-open-run';
import { ActionButton } from '../ui/action-button';
import { Button } from '../ui/button';
import { CopyButton } from '../ui/copy-button';
import { Section } from '../ui/page';

interface Props {
  project: Project;
  /** As the base branch has it. */
  file: ConfigFile | null;
  text: string;
  isEdited: boolean;
  onChange: (text: string) => void;
}

export function ConfigEditor({ project, file, text, isEdited, onChange }: Props): ReactNode {
  const openRun = useOpenRun();
  const findings = useMemo(
    () => readConfig(text).errors.map((error) => ({ ...error, severity: 'error' as const })),
    [text],
  );
  // The text that was last taken away, which leaving the page does not lose.
  const [taken, setTaken] = useState<string>();
  const isCommitted = text === file?.source;
  const path = file?.path ?? CONFIG_PATH;

  const publish = async (): Promise<void> => {
    const run = await api.call('POST /projects/:id/config', project.id, { config: text });
    flushSync(() => setTaken(text));
    await openRun(run);
  };
  return (
    <Section title={path}>
      <div className="overflow-hidden card" data-unsaved={isEdited && !isCommitted && taken !== text}>
        <YamlEditor label={`The text of ${path}`} value={text} onChange={onChange} findings={findings} />
        <div className="flex flex-wrap items-center gap-2 border-t p-3">
          <p className="mr-auto text-muted max-md:w-full">
            {isCommitted ? 'The base branch has this file.' : 'Runs get this once it is on the base branch.'}
          </p>
          <span onClick={() => setTaken(text)} className="contents">
            <CopyButton text={text} />
            <Button icon={Download} onClick={() => download(path, text)}>
              Download
            </Button>
          </span>
          <ActionButton icon={GitPullRequest} disabled={isCommitted || findings.length > 0} action={publish}>
            {locateForge(project) ? 'Open a pull request' : 'Push to a branch'}
          </ActionButton>
        </div>
      </div>
    </Section>
  );
}

function download(path: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: 'application/yaml' }));
  Object.assign(document.createElement('a'), {
    href,
    download: path.slice(path.lastIndexOf('/') + 1),
  }).click();
  URL.revokeObjectURL(href);
}
