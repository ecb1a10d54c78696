import { useQuery } from '@tanstack/react-query';
import { Check, FlaskConical, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { useLocalStorage } from 'usehooks-ts';
import { TRIAL_TITLE } from '../../domain/environment/trial';
import type { Run } from '../../domain/run/run';
import { queries } from '../data/queries';
import { useProjects } from '../data/use-projects';
import { ProjectButton } from '../settings/project-dialog';
import { SecretButton } from '../settings/secret-dialog';
import { NewTaskButton } from '../tasks/task-dialog';
import { Button, LinkButton } from '../ui/button';
import { useMay } from '../ui/use-may';

/** The project and workflow that a first start makes by itself. */
const SAMPLE = 'sample';
/** The projects of `runtree demo`. */
const DEMO = /^demo(-\d+)?$/;

/** Leads from an empty install to a first run of one's own. */
export function FirstSteps({ runs }: { runs: Run[] }): ReactNode {
  const [isDismissed, setDismissed] = useLocalStorage('first-steps-dismissed', false);
  const isAdmin = useMay('admin');
  const { data: secrets } = useQuery({ ...queries.secrets(), enabled: isAdmin });
  const { active, nameOf } = useProjects();
  const own = active.find(({ name }) => name !== SAMPLE && !DEMO.test(name));
  if (
    !isAdmin ||
    !secrets ||
    runs.some(
      ({ title, projectId }) => title !== SAMPLE && title !== TRIAL_TITLE && !DEMO.test(nameOf(projectId)),
    ) ||
    (isDismissed && runs.length > 0)
  ) {
    return null;
  }

  return (
    <section aria-label="First steps" className="relative shrink-0 border-b bg-sunken py-6 gutter">
      <h2 className="text-base font-semibold tracking-tight">Welcome to Runtree</h2>
      <p className="text-muted">Three steps put an agent to work on your code.</p>
      {runs.length > 0 && (
        <Button
          tone="quiet"
          icon={X}
          title="Dismiss"
          onClick={() => setDismissed(true)}
          className="absolute top-4 right-4"
        />
      )}
      <ol className="mt-4 grid max-w-5xl gap-3 lg:grid-cols-3">
        <Step
          number={1}
          title="Add a model key"
          isDone={secrets.length > 0}
          action={<SecretButton label="Add a key" forModel />}
        >
          It is stored encrypted, and the agent never sees it.
        </Step>
        <Step
          number={2}
          title="Add a repository"
          isDone={own !== undefined}
          action={
            own ? (
              <LinkButton icon={FlaskConical} to={`/settings/projects/${own.id}`}>
                Try its tests
              </LinkButton>
            ) : (
              <ProjectButton label="Add a repository" />
            )
          }
        >
          Agents work on a copy of it, inside a sandbox.
        </Step>
        <Step
          number={3}
          title="Start a task"
          isDone={false}
          action={<NewTaskButton label="Start a task" tone="plain" />}
        >
          Say what you want. The work comes back as a diff.
        </Step>
      </ol>
    </section>
  );
}

interface StepProps {
  number: number;
  title: string;
  isDone: boolean;
  action: ReactNode;
  children: string;
}

function Step({ number, title, isDone, action, children }: StepProps): ReactNode {
  return (
    <li className="flex gap-3 card p-4">
      {isDone ? (
        <Check
          size={24}
          role="img"
          aria-label="Done"
          className="shrink-0 rounded-full bg-succeeded/10 p-1 text-succeeded"
        />
      ) : (
        <span className="grid size-6 shrink-0 place-items-center rounded-full bg-selected text-xs font-semibold text-accent">
          {number}
        </span>
      )}
      <div className="flex flex-col items-start">
        <h3 className="leading-6 font-semibold">{title}</h3>
        <p className="mb-3 flex-1 text-muted">{children}</p>
        {action}
      </div>
    </li>
  );
}
