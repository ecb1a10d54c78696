import { Pencil } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Task } from '../../domain/task/task';
import { api } from '../data/api';
import { TextArea } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { orNull } from '../forms/values';
import { DialogButton } from '../ui/dialog';
import { Markdown } from '../ui/markdown';
import { Section } from '../ui/page';

type Values = Record<'notes', string>;

export function TaskNotes({ task }: { task: Task }): ReactNode {
  const save = (values: Values, initial: Values): Promise<Task> =>
    api.call(
      'PATCH /tasks/:id',
      task.id,
      values.notes === initial.notes ? {} : { notes: orNull(values.notes) },
    );
  const edit = (
    <DialogButton
      wide
      button={{ tone: 'quiet', icon: Pencil, title: 'Edit the notes' }}
      title="Edit the notes"
    >
      {(close) => (
        <DialogForm
          initial={{ notes: task.notes ?? '' }}
          submit={(...both) => save(...both).then(close)}
          action="Save"
        >
          <TextArea
            name="notes"
            label="Notes"
            rows={10}
            hint="Markdown, for people. The agent does not see it."
          />
        </DialogForm>
      )}
    </DialogButton>
  );
  return (
    <Section title="Notes" action={edit}>
      {task.notes ? <Markdown>{task.notes}</Markdown> : <p className="text-muted">None yet.</p>}
    </Section>
  );
}
