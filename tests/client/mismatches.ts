// Compiled by types.test.ts, and never run. An expected error that does not come is itself an error.
import type { Handlers } from '../../api/handlers/handler';
import type { routes } from '../../api/routes';
import type { Run, RuntreeClient, Task } from '../../client';

export async function calls(client: RuntreeClient, id: string): Promise<void> {
  (await client.call('PATCH /tasks/:id', id, { title: 'Greet' })) satisfies Task;
  (await client.runs({ status: 'queued,running', limit: 5 })).items satisfies Run[];

  // @ts-expect-error The path is wrong.
  await client.call('GET /task/:id', id);
  // @ts-expect-error The method is wrong.
  await client.call('DELETE /tasks/:id', id);
  // @ts-expect-error A parameter is missing.
  await client.call('DELETE /secrets/:name');
  // @ts-expect-error There is no such filter.
  await client.runs({ state: 'failed' });
  // @ts-expect-error There is no such status.
  await client.runs({ status: 'broken' });
  // @ts-expect-error A limit is a number.
  await client.runs({ limit: 'five' });
  // @ts-expect-error An upload needs its name.
  await client.call('POST /attachments', new Uint8Array(), {});
  // @ts-expect-error A task needs a prompt.
  await client.createTask({ projectId: id, title: 'Greet' });
  // @ts-expect-error A title is text.
  await client.editTask(id, { title: 1 });
  // @ts-expect-error The route takes no body.
  await client.cancelRun(id, { force: true });
  // @ts-expect-error The answer is a task.
  (await client.task(id)) satisfies Run;
  // @ts-expect-error The answer is not JSON.
  await client.call('GET /runs/:id/diff', id);
}

export function handlers(run: Run, task: Task): Partial<Handlers<typeof routes>> {
  return {
    'GET /tasks/:id': async () => task,
    // @ts-expect-error The route answers with a run.
    'GET /runs/:id': async () => task,
    // @ts-expect-error The route answers with a stream.
    'GET /runs/:id/log': async () => run,
    // @ts-expect-error The path has no id.
    'POST /tasks': async ({ id }) => ({ ...task, id }),
    // @ts-expect-error The body has no such field.
    'POST /runs/:id/decision': async ({ body }) => ({ ...run, title: body.title }),
  };
}
