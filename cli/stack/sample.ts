import { cp, readFile, rm } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { ApiError, type RuntreeClient } from '../../client';
import { isFinal } from '../../domain/run/status';
import { messageOf } from '../../domain/common/text';
import { git } from '../../integrations/git/command';
import { PACKAGE_ROOT } from '../../server/settings';
import type { Output } from '../output';
import { shortId } from '../render';
import { renderTree, watchTree } from '../tree';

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
  const project = await client.createProject({
    name: 'sample',
    repoUrl: await makeRepository(join(home, 'sample')),
  });
  const source = await readFile(join(PACKAGE_ROOT, 'examples/sample.yaml'), 'utf8');
  const run = await client.startWorkflow(
    (await client.saveWorkflow({ source, projectId: project.id })).id,
    {},
  );

  const tree = await watchTree(client, run.id, out, ({ status }) => status === 'waiting' || isFinal(status));
  const approval = tree.children.find(({ status }) => status === 'waiting');
  if (!approval) throw new Error(tree.failure?.message ?? `It ended as ${tree.status}.`);
  out.note(`
${renderTree(tree, out.paint)}

Approve it in the browser, or in another terminal${pathHint()}:
  runtree decide ${shortId(approval)} approve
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

async function makeRepository(folder: string): Promise<string> {
  await rm(folder, { recursive: true, force: true });
  await cp(join(PACKAGE_ROOT, 'examples/sample'), folder, { recursive: true });
  const here = ['-C', folder, '-c', 'user.name=Runtree', '-c', 'user.email=runtree@localhost'];
  await git([...here, 'init', '--initial-branch=main']);
  await git([...here, 'add', '.']);
  await git([...here, 'commit', '--message=Add a sum that subtracts']);
  return folder;
}
