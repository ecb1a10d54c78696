// The workflows in a repository's .runtree/workflows, for `workflow list` and `workflow run`.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describeFinding } from '../domain/environment/config';
import { itemsOf } from '../domain/environment/consent';
import { type RepoWorkflow, workflowFileName, WORKFLOWS_FOLDER } from '../domain/environment/workflows';
import { MAX_WORKFLOW_BYTES } from '../domain/sandbox/limits';
import { askGit } from './checkout/git';
import { readText } from './input';
import { type Columns, printPage } from './listing';
import { printable } from './output';
import type { Session } from './session';
import { chooseSource, type SourceFlags } from './source';

const COLUMNS: Columns<RepoWorkflow> = {
  NAME: ({ name }) => printable(name),
  FILE: ({ path }) => printable(path),
  STATE: ({ errors, needsConsent }, paint) => {
    const missing = itemsOf(needsConsent);
    if (errors.length > 0) return paint.red('has errors');
    return missing.length > 0 ? paint.yellow(`needs consent to ${missing.join(', ')}`) : 'ready';
  },
  INPUTS: ({ inputs }) => Object.keys(inputs).join(', '),
};

export async function printRepoWorkflows(session: Session, flags: SourceFlags): Promise<void> {
  const { client, out } = session;
  const { projectId } = await chooseSource(session, flags);
  const page = await client.call('GET /projects/:id/workflows', projectId, {});
  printPage(out, page, COLUMNS, `The repository has no workflows in ${WORKFLOWS_FOLDER}.`);
  for (const { path, errors } of page.items) {
    for (const error of errors) out.warn(describeFinding(path, error));
  }
}

/** Undefined if the repository that the flags name, or else this checkout, has no such workflow. */
export async function findRepoWorkflow(
  session: Session,
  name: string,
  flags: SourceFlags,
): Promise<{ workflow: RepoWorkflow; projectId: string; snapshotId?: string } | undefined> {
  const inCheckout = !flags.project && !flags.repo && flags.ref === undefined;
  const local = inCheckout ? await findInCheckout(name) : {};
  if (!local) return undefined;
  const { projectId, snapshotId } = await chooseSource(session, flags, local);
  const { items } = await session.client.call('GET /projects/:id/workflows', projectId, {
    ref: flags.ref,
    snapshotId,
  });
  const workflow =
    items.find((each) => each.name === name) ?? items.find(({ path }) => workflowFileName(path) === name);
  if (!workflow && inCheckout) {
    throw new Error(
      snapshotId
        ? `Git ignores the workflow ${name}, so it was not uploaded.`
        : `The workflow ${name} pushes its work, so it is read from the base branch. Push it there first.`,
    );
  }
  return workflow && { workflow, projectId, snapshotId };
}

/** Only to know whether to upload the checkout. The API reads the file that counts. */
async function findInCheckout(name: string): Promise<{ publishes: boolean } | undefined> {
  const root = askGit('.', ['rev-parse', '--show-toplevel']);
  if (root === undefined || !existsSync(join(root, WORKFLOWS_FOLDER))) return undefined;
  const [{ readWorkflow }, { allNodes, publishes }] = await Promise.all([
    import('../domain/workflow/read.js'),
    import('../domain/workflow/definition.js'),
  ]);
  for (const file of readdirSync(join(root, WORKFLOWS_FOLDER))) {
    const fileName = workflowFileName(`${WORKFLOWS_FOLDER}/${file}`);
    if (!fileName) continue;
    const source = await readText(join(root, WORKFLOWS_FOLDER, file), MAX_WORKFLOW_BYTES).catch(() => '');
    const { definition } = readWorkflow(source);
    if (![definition?.name, fileName].includes(name)) continue;
    return { publishes: allNodes(definition?.nodes ?? []).some(({ node }) => publishes(node)) };
  }
  return undefined;
}
