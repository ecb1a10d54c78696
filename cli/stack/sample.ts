import { readFile, rm } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { ApiError, type RuntreeClient } from '../../client';
import { isFinal } from '../../domain/run/status';
import { messageOf } from '../../domain/common/text';
import { PACKAGE_ROOT } from '../../server/settings';
import type { Output } from '../output';
import { shortId } from '../render';
import { renderTree, watchTree } from '../tree';
import { startWithoutAgents } from './background-image';
import { makeExampleRepository } from './example-repository';

/** On an empty install, shows Runtree at work without a model key. Trouble here does not stop the stack. */
export async function greet(client: RuntreeClient, home: string, out: Output): Promise<void> {
  try {
    if ((await client.projects({ archived: 'any', limit: 1 })).items.length === 0) {
      await runSample(client, home, out);
    }
  } catch (error) {
    // The first token has been revoked, so this install is long past its sample.
    if (error instanceof ApiError && error.problem.status === 401) return;
    out.warn(`The sample did not run: ${messageOf(error)}`);
  }
}

async function runSample(client: RuntreeClient, home: string, out: Output): Promise<void> {
  out.note('Running a sample workflow, which needs no model key:');
  const folder = join(home, 'sample');
  await rm(folder, { recursive: true, force: true });
  const project = await client.createProject({
    name: 'sample',
    repoUrl: await makeExampleRepository('sample', folder, 'Add a sum that subtracts'),
  });
  const source = await readFile(join(PACKAGE_ROOT, 'examples/sample.yaml'), 'utf8');
  const workflow = await client.saveWorkflow({ source, projectId: project.id });
  const run = await startWithoutAgents(client, project, () => client.startWorkflow(workflow.id, {}));
  const tree = await watchTree(client, run.id, out, ({ status }) => status === 'waiting' || isFinal(status));
  const approval = tree.children.find(({ status }) => status === 'waiting');
  if (!approval) throw new Error(tree.failure?.message ?? `It ended as ${tree.status}.`);
  out.note(`
${renderTree(tree, out.paint)}

Approve it in the browser, or in another terminal${pathHint()}:
  runtree decide ${shortId(approval)} approve
  runtree demo      # a whole backlog in one night, also without a key
  runtree secret set ANTHROPIC_API_KEY
  cd your-repository && runtree run --workflow change --git-workflow none "fix the failing test"
`);
}

/** Whoever installed the package has the command already. */
function pathHint(): string {
  return PACKAGE_ROOT.split(sep).includes('node_modules')
    ? ''
    : ` (\`npm link\` in ${PACKAGE_ROOT} puts runtree on your PATH)`;
}
