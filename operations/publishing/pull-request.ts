import { shorten, storable } from '../../domain/common/text';
import { titleOfWork } from '../../domain/forge/closing-words';
import type { PullRequest, PullRequestText } from '../../domain/forge/forge';
import { describePullRequest, marker, PULL_REQUEST_MARKER } from '../../domain/publishing/description';
import type { Publication, PublishSettings } from '../../domain/publishing/publication';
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
  { run, root, history, publication, signal }: Push,
  { pullRequestTitle, draft }: PublishSettings,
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
  const found = await forge.findPullRequest(publication.branch);
  const earlier = found?.state === 'open' ? found.body : undefined;
  return openOrUpdate(forge, found, publication, {
    title: pullRequestTitle ?? titleOfWork((first.taskId ? undefined : issue?.title) ?? first.title, root),
    isTitleFixed: Boolean(pullRequestTitle),
    body: describePullRequest({
      ...description,
      template: template ? { text: template, earlier } : undefined,
    }),
    comment: describePullRequest(description),
    draft,
  });
}

interface Proposal extends PullRequestText {
  /** Otherwise an open one keeps its title, since whoever has reviewed it may have given it a better one. */
  isTitleFixed?: boolean;
  /** In place of the body, where a person has written their own. */
  comment?: string;
  draft?: boolean;
}

/** `found` is the branch's latest pull request. */
export async function openOrUpdate(
  forge: Forge,
  found: PullRequest | null,
  { branch, base, commit }: Publication,
  { title, body, isTitleFixed, comment = body, draft = false }: Proposal,
): Promise<PullRequest> {
  const text = { title: shorten(title, MAX_TITLE_LENGTH), body: `${PULL_REQUEST_MARKER}\n${body}` };
  if (found?.state !== 'open') return forge.openPullRequest({ ...text, branch, base, draft });
  if (found.body.startsWith(PULL_REQUEST_MARKER)) {
    return forge.updatePullRequest(found.number, isTitleFixed ? text : { ...text, title: found.title });
  }
  const thread = { kind: 'pull_request', number: found.number } as const;
  await commentOnce(forge, thread, marker('pushed', commit), comment);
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
