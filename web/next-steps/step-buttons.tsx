import { useMutation } from '@tanstack/react-query';
import { ArchiveRestore, ArrowUpRight, KeyRound, LockOpen, Pencil, Square } from 'lucide-react';
import { createContext, type ReactNode, use } from 'react';
import type { NextStep, StepOf } from '../../domain/common/next-step';
import { itemsOf, withoutConsent } from '../../domain/environment/consent';
import { api } from '../data/api';
import { useProjects } from '../data/use-projects';
import { Button, LinkButton } from '../ui/button';
import { useMay } from '../ui/use-may';
import { FIELD_LABELS } from './labels';

/** Opens the dialog in which a step is taken. */
export const OpenStep = createContext<(step: NextStep) => void>(() => undefined);

/** A button for each step that this person's role allows. Publishing needs the run, so its button is passed in. */
export function StepButtons({
  steps = [],
  children,
}: {
  steps?: NextStep[];
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="mt-2 flex flex-wrap items-center gap-2 text-ink empty:hidden">
      {steps.map((step, index) => (
        <StepButton key={index} step={step} />
      ))}
      {children}
    </div>
  );
}

function StepButton({ step }: { step: NextStep }): ReactNode {
  const openStep = use(OpenStep);
  const open = (): void => openStep(step);
  const isOwnWork = 'runId' in step || ('of' in step && step.of !== 'project');
  if (!useMay(isOwnWork ? 'member' : 'admin')) return null;
  switch (step.action) {
    case 'edit':
      return step.of === 'workflow' ? (
        <LinkButton icon={Pencil} to={`/workflows/${step.id}`}>
          Edit the workflow
        </LinkButton>
      ) : (
        <Button icon={Pencil} onClick={open} className="max-w-full">
          <span className="truncate">
            {step.add ? `Allow ${step.add}` : `Edit the ${step.of}: ${FIELD_LABELS[step.field ?? ''] ?? ''}`}
          </span>
        </Button>
      );
    case 'unarchive':
      return <UnarchiveButton {...step} />;
    case 'set_secret':
      return (
        <Button icon={KeyRound} onClick={open} className="max-w-full">
          <span className="truncate">Store {step.name ?? 'a secret'}</span>
        </Button>
      );
    case 'allow_secret':
      return (
        <Button icon={LockOpen} onClick={open} className="max-w-full">
          <span className="truncate">Allow {step.name}</span>
        </Button>
      );
    case 'consent':
      return <ReviewButton step={step} open={open} />;
    case 'cancel':
      return (
        <Button icon={Square} tone="danger" onClick={open}>
          Cancel
        </Button>
      );
    case 'message':
    case 'decide':
      return (
        <LinkButton icon={ArrowUpRight} to={`/runs/${step.runId}`}>
          {step.action === 'decide' ? 'Open the approval' : 'Open that run'}
        </LinkButton>
      );
    case 'publish':
      return null;
  }
}

function ReviewButton({ step, open }: { step: StepOf<'consent'>; open: () => void }): ReactNode {
  const project = useProjects().active.find(({ id }) => id === step.projectId);
  if (!project) return null;
  return itemsOf(withoutConsent(step, project)).length === 0 ? (
    <span role="status">This is allowed now, so you can try again.</span>
  ) : (
    <Button icon={LockOpen} onClick={open}>
      Review and allow
    </Button>
  );
}

function UnarchiveButton({ of, id }: StepOf<'unarchive'>): ReactNode {
  const { mutate, isPending, isSuccess, error } = useMutation({
    mutationFn: async () => api.call(`POST /${of}s/:id/unarchive`, id),
  });
  if (isSuccess) return <span role="status">The {of} is back, so you can try again.</span>;
  return (
    <>
      <Button icon={ArchiveRestore} busy={isPending} onClick={() => mutate()}>
        Unarchive the {of}
      </Button>
      {error?.message}
    </>
  );
}
