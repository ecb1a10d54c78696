import { shorten, storable } from '../../domain/common/text';
import type { PullRequest } from '../../domain/forge/forge';
import { describePullRequest, marker, PULL_REQUEST_MARKER } from '../../domain/publishing/description';
import type { PublishSettings } from '../../domain/publishing/publication';
import { findTemplate, MAX_TEMPLATE_BYTES } from '../../domain/publishing/template';
import type { SourcedRun } from '../../domain/run/stored';
import { MAX_TITLE_LENGTH } from '../../domain/task/task';
import type { Forge } from '../../integrations/forges/forge';
import { selectLeftAside } from '../../store/left-aside';
import { receiptOf } from '../receipts/read';
import type { Services } from '../services';
import { repoFiles } from '../work/repo-files';
import { listFiles, openSource } from '../work/source';
import { summarizeWork } from './history';
import { commentOnce } from './notice';
import type { Push } from './push';

/** Opens the branch's pull request, or brings the open one up to date. */
export async function proposeWork(
  services: Services,
  forge: Forge,
  { run, root, history, publication: { branch, base, commit }, signal }: Push,
  { pullRequestTitle, draft = false }: PublishSettings,
): Promise<PullRequest> {
  const [first] = history;
  const issue = history.findLast(({ input }) => input.issue)?.input.issue;
  const description = {
    ...(await summarizeWork(services, history)),
    receipt: await receiptOf(services.db, run),
    leftAside: await selectLeftAside(services.db, root.id),
    issue: issue
      ? forge.closingReference(issue.number)
      : root.spec.issue?.url && `For <${root.spec.issue.url}>`,
  };
  const template = await readTemplate(services, root, forge, signal);
  const found = await forge.findPullRequest(branch);
  const earlier = found?.state === 'open' ? found.body : undefined;
  const text = {
    title: shorten(
      pullRequestTitle ?? (first.taskId ? undefined : issue?.title) ?? first.title,
      MAX_TITLE_LENGTH,
    ),
    body: `${PULL_REQUEST_MARKER}\n${describePullRequest({ ...description, template: template ? { text: template, earlier } : undefined })}`,
  };

  if (found?.state !== 'open') return forge.openPullRequest({ ...text, branch, base, draft });
  if (found.body.startsWith(PULL_REQUEST_MARKER)) {
    // Whoever has reviewed it may have given it a better title.
    return forge.updatePullRequest(found.number, pullRequestTitle ? text : { ...text, title: found.title });
  }
  const thread = { kind: 'pull_request', number: found.number } as const;
  await commentOnce(forge, thread, marker('pushed', commit), describePullRequest(description));
  return found;
}

/** From the base branch, as a forge takes it. In the work, an agent could have written it. */
async function readTemplate(
  services: Services,
  root: SourcedRun,
  forge: Forge,
  signal: AbortSignal,
): Promise<string | undefined> {
  await using source = await openSource(services, root, signal);
  const files = repoFiles(source, await listFiles(source, source.base?.commit ?? source.origin));
  const path = findTemplate(forge.kind, files.paths);
  const text = path && (await files.read(path, MAX_TEMPLATE_BYTES));
  return text && storable(text);
}
