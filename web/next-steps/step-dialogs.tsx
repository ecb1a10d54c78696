import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useLocation } from 'react-router';
import type { NextStep } from '../../domain/common/next-step';
import { queries } from '../data/queries';
import { ConsentButton } from '../environment/consent-button';
import { WantedField } from '../forms/wanted-field';
import { CancelButton } from '../run/cancel-button';
import { ProfileButton } from '../settings/profile-dialog';
import { ProjectButton } from '../settings/project-dialog';
import { SecretAccessButton } from '../settings/secret-access-button';
import { SecretButton } from '../settings/secret-dialog';
import { EditAndRestartButton } from '../tasks/task-dialog';
import { Dialog, OpenedElsewhere } from '../ui/dialog';
import { Loaded } from '../ui/states';
import { OpenStep } from './step-buttons';

/**
 * Holds the dialogs that the steps' buttons open. They stand above the page, so that what is typed into them
 * outlasts the notice that led there, and a form underneath keeps its text.
 */
export function StepDialogs({ children }: { children: ReactNode }): ReactNode {
  const { pathname } = useLocation();
  const [opened, setOpened] = useState({ pathname, steps: [] as NextStep[] });
  if (opened.pathname !== pathname) setOpened({ pathname, steps: [] });
  const { steps } = opened;
  return (
    <OpenStep value={(step) => setOpened({ pathname, steps: [...steps, step] })}>
      {children}
      {steps.map((step, index) => {
        const close = (): void => setOpened({ pathname, steps: steps.slice(0, index) });
        return (
          <OpenedElsewhere key={index} value={{ close }}>
            <WantedField value={step.action === 'edit' ? step : {}}>
              <StepDialog step={step} close={close} />
            </WantedField>
          </OpenedElsewhere>
        );
      })}
    </OpenStep>
  );
}

function StepDialog({ step, close }: { step: NextStep; close: () => void }): ReactNode {
  const isAbout = (thing: string): boolean => 'of' in step && step.of === thing;
  const id = 'id' in step ? step.id : '';
  const task = useQuery({ ...queries.task(id), enabled: isAbout('task') });
  const projects = useQuery(queries.projects());
  const profiles = useQuery({ ...queries.profiles(), enabled: isAbout('profile') });
  const secrets = useQuery({ ...queries.secrets(), enabled: !('of' in step) });

  const name = 'name' in step ? step.name : undefined;
  const project = projects.data?.find((each) => each.id === id);
  const profile = profiles.data?.find((each) => each.id === id);
  const secret = secrets.data?.find((each) => each.name === name);
  if (step.action === 'consent') return <ConsentButton {...step} />;
  if (step.action === 'cancel') return <CancelButton runId={step.runId} />;
  if (task.data) return <EditAndRestartButton label="Edit & restart" task={task.data} />;
  if (project) return <ProjectButton label={`Edit ${project.name}`} project={project} />;
  if (profile) return <ProfileButton label={`Edit ${profile.name}`} profile={profile} />;
  if (step.action === 'allow_secret' && secret?.allowInSandbox === false) {
    return <SecretAccessButton secret={secret} />;
  }
  if (step.action === 'set_secret' && secrets.data) {
    return <SecretButton label={`Store ${name ?? 'a secret'}`} secret={secret} name={name} />;
  }

  const query = isAbout('task') ? task : isAbout('profile') ? profiles : secrets;
  return (
    !query.isPending && (
      <Dialog title="Nothing to change" open onOpenChange={close}>
        <Loaded<unknown> query={query}>
          {() => <p className="p-5 text-muted">It has been changed or removed since.</p>}
        </Loaded>
      </Dialog>
    )
  );
}
