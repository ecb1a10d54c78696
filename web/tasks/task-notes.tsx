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

export function TaskNotes({ task }: { task: Task }): ReactNode {
  const edit = (
    <DialogButton
      wide
      button={{ tone: 'quiet', icon: Pencil, title: 'Edit the notes' }}
      title="Edit the notes"
    >
      {(close) => (
        <DialogForm
          initial={{ notes: task.notes ?? '' }}
          submit={({ notes }) => api.call('PATCH /tasks/:id', task.id, { notes: orNull(notes) }).then(close)}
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
