// What `runtree init` does in a terminal: show what a sandbox gets, try it, and write the repository's settings file.
import { useQuery } from '@tanstack/react-query';
import { FlaskConical } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useParams } from 'react-router';
import { readConfig } from '../../domain/environment/config';
import { describeSettings, type Environment } from '../../domain/environment/environment';
import { proposeConfig, withHosts } from '../../domain/environment/proposal';
import type { Project } from '../../domain/project/project';
import { api } from '../data/api';
import { queries } from '../data/queries';
import { refusalOf } from '../next-steps/refusal-notice';
import { ProjectButton } from '../settings/project-dialog';
import { MissingPage } from '../shell/error-pages';
import { ActionButton } from '../ui/action-button';
import { Notice } from '../ui/notice';
import { PageTitle, Section } from '../ui/page';
import { Loaded } from '../ui/states';
import { useUrlState } from '../ui/use-url-state';
import { ConfigEditor } from './config-editor';
import { ConsentNotice } from './consent-notice';
import { RepoWorkflows } from './repo-workflows';
import { TrialResults } from './trial-results';

export function ProjectPage(): ReactNode {
  const { id = '' } = useParams();
  const project = useQuery(queries.projects()).data?.find((each) => each.id === id);
  const query = useQuery({ ...queries.environment(id), enabled: project !== undefined });
  if (!project) return <MissingPage />;
  return (
    <div className="space-y-6">
      <PageTitle>{project.name}</PageTitle>
      <div className="flex items-center gap-2">
        <div className="min-w-0 flex-1 wrap-anywhere">
          <h2 className="text-base font-semibold tracking-tight">{project.name}</h2>
          <p className="text-xs text-muted">{project.repoUrl}</p>
        </div>
        <ProjectButton label={`Edit ${project.name}`} project={project} />
      </div>
      {!query.data && query.error && refusalOf(query.error).errors ? (
        <BrokenFile key={id} project={project} error={query.error} />
      ) : (
        <Loaded query={query}>
          {(environment) => <Preparation key={id} project={project} environment={environment} />}
        </Loaded>
      )}
      <RepoWorkflows projectId={id} />
    </div>
  );
}

function BrokenFile({ project, error }: { project: Project; error: Error }): ReactNode {
  const file = useQuery(queries.configFile(project.id)).data?.file;
  const [draft, setDraft] = useState<string>();
  return (
    <>
      <Notice tone="failed">
        <p>No sandbox starts until the settings file on the base branch is corrected.</p>
        <p className="whitespace-pre-line">{error.message}</p>
      </Notice>
      {file && (
        <ConfigEditor
          project={project}
          file={file}
          text={draft ?? file.source}
          isEdited={draft !== undefined}
          onChange={setDraft}
        />
      )}
    </>
  );
}

function Preparation({ project, environment }: { project: Project; environment: Environment }): ReactNode {
  const [{ trial: trialId }, setUrl] = useUrlState();
  const [draft, setDraft] = useState<string>();
  const text = draft ?? proposeConfig(environment);
  const { offeredImage: offer, needsConsent, commit } = environment;

  const tryOut = async (config = draft): Promise<void> => {
    setUrl({ trial: (await api.call('POST /projects/:id/trials', project.id, { config })).id });
  };
  const allowAndTry = async (hosts: string[]): Promise<void> => {
    await api.call('POST /projects/:id/consent', project.id, { hosts });
    // With errors in the file, the trial is refused and says which.
    const config = readConfig(text).config ? withHosts(text, hosts) : text;
    setDraft(config);
    await tryOut(config);
  };

  return (
    <>
      <Section title={`What a sandbox gets at ${commit.slice(0, 8)}`}>
        <Settings environment={environment} />
        {offer && (
          <Notice tone="info">
            {offer.path} names the image <code className="font-mono text-xs">{offer.image}</code>. To use it,
            name it as the image in the file below.
          </Notice>
        )}
        <ConsentNotice projectId={project.id} missing={needsConsent} />
      </Section>
      <Section title="Trial">
        <div className="card">
          <div className="flex items-center justify-between gap-4 p-3">
            <p className="text-muted">
              Runs the setup and the tests in a sandbox
              {draft !== undefined && ', with the file as it is below'}. It uses no model, so it costs
              nothing.
            </p>
            <ActionButton tone="primary" icon={FlaskConical} action={() => tryOut()}>
              {trialId ? 'Try again' : 'Try it'}
            </ActionButton>
          </div>
          {trialId && <TrialResults key={trialId} runId={trialId} allowAndTry={allowAndTry} />}
        </div>
      </Section>
      <ConfigEditor
        project={project}
        file={environment.file}
        text={text}
        isEdited={draft !== undefined}
        onChange={setDraft}
      />
    </>
  );
}

function Settings({ environment }: { environment: Environment }): ReactNode {
  return (
    <dl className="divide-y card">
      {describeSettings(environment).map(({ name, value, reason }, index) => (
        <div
          key={index}
          className="grid grid-cols-[5rem_1fr] gap-x-3 px-3 py-2 md:grid-cols-[5rem_1fr_16rem]"
        >
          <dt className="font-medium">{name}</dt>
          <dd className="min-w-0 font-mono text-xs leading-5 wrap-anywhere whitespace-pre-wrap">{value}</dd>
          <dd className="text-xs leading-5 wrap-anywhere text-muted max-md:col-start-2">{reason}</dd>
        </div>
      ))}
    </dl>
  );
}
