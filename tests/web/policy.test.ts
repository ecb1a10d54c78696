import { startBatch } from '../support/batch';
import { join, PASSWORD } from '../support/people';
import { sharedStack } from '../support/stack';
import { workflowHandle } from '../support/workflow';
import { button, expectAccessible, PHONE, press, shows, submit, useBrowser } from './browser';

const { open, visit } = useBrowser();
const openAs = ({ url, email }, path, options = {}) =>
  visit(url + path, { ...options, signIn: { email, password: PASSWORD } });

test('an admin sets the policy, and the starter is shown who may approve in place of the button', async () => {
  const admin = await (await sharedStack()).newWorkspace();
  const [ann, bob] = [await join(admin, 'ann'), await join(admin, 'bob')];
  const project = await admin.project(undefined, { verify: { test: 'true' } });
  const settings = await open(admin, `/settings/projects`);
  await press(settings, `Edit ${project.name}`);
  await submit(settings, 'Save', { 'Proof before publishing': 'yes', 'Approval before publishing': 'yes' });
  await settings.getByRole('dialog').waitFor({ state: 'detached' });

  const task = await ann.start('echo b > b.txt; echo Wrote b', { project, gitWorkflow: 'branch' });
  const batch = await startBatch(ann, { c: 'echo c > c.txt' }, { project, verify: undefined });
  const review = workflowHandle(ann, { id: (await task.finished()).continuedInRunId });
  await review.at('approval');
  await batch.approval();

  const page = await openAs(ann, `/tasks/${task.taskId}`, PHONE);
  await page.getByRole('link', { name: 'Open the review' }).click();
  await page.getByRole('link', { name: 'Review and decide' }).click();
  await shows(page, /You have started or steered this work.*bob may approve/);
  await button(page, 'Reject all').waitFor();
  expect(await page.locator('article footer button').allInnerTexts()).toEqual(['Reject', 'Reject all']);
  await expectAccessible(page);
  await page.goto('/today');
  await shows(page, /only .*bob may approve/);
  await button(page, 'Reject all').waitFor();
  expect(await button(page, 'Approve A task').count()).toBe(0);

  await review.decide('approval', 'reject');
  await review.finished();
  await page.goto(`/runs/${review.id}`);
  await press(page, 'Review and publish');
  await page.waitForURL(({ pathname }) => !pathname.includes(review.id));
  const again = workflowHandle(ann, { id: (await task.read()).continuedInRunId });
  await again.at('approval');

  const theirs = await openAs(bob, '/today');
  await press(theirs, 'Approve A task');
  await submit(theirs, 'Approve');
  await again.finished();
  await theirs.goto(`/runs/${again.id}`);
  await shows(theirs, 'Met the review policy');
  await batch.cancel();
});
