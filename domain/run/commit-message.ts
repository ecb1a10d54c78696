// The messages of the commits that Runtree makes. They never quote the prompt, which may be private, and quote
// the agent only where a forge would act on none of its words.
import { paragraphs } from '../common/text';
import { closingNothing, titleOfWork } from '../forge/closing-words';
import { maskTokens } from '../tokens/mask';
import type { Patch } from '../workflow/combination';
import type { SandboxRun, SourcedRun, StoredRun } from './stored';

const CAUSES = {
  review: 'It answers a review of the pull request.',
  checks: "It answers a failure of the forge's CI.",
  base: 'It brings the pull request up to date with its base.',
};

const MAX_SUMMARY_LENGTH = 500;

/** References that close issues, mentions, links, `[skip ci]`, trailers, and what `git am` or a terminal would act on. */
const ACTED_ON = /[#@[]|[!&%$]\d|\w-\d|:\/\/|\*{3}|^\s*[\w-]+:|^(---|diff -)|[^\P{C}\n]/mu;

export function commitMessage(run: SandboxRun, root: SourcedRun, issue?: { title?: string | null }): string {
  const { merge } = run.spec;
  const step = run.nodeId && root.type === 'workflow' && placeIn(root, run.nodeId);
  const { revision } = root.input;
  const link = root.input.issue?.url ?? root.spec.issue?.url;
  return maskTokens(
    paragraphs(
      inOneLine(titleOfWork(merge ? `Merge branch ${merge.key}` : subjectOf(run, root, issue?.title), root)),
      [`Made in Runtree by ${makerOf(run)}${step || ''}.`, revision && CAUSES[revision.cause]]
        .filter(Boolean)
        .join('\n'),
      [link && `Issue: ${link}`, `Runtree-Run: ${run.id}`].filter(Boolean).join('\n'),
    ),
  );
}

export function mergeMessage(branch: string, group: SourcedRun): string {
  return paragraphs(
    `Merge branch ${branch}`,
    `Made in Runtree, as the branches of \`${group.nodeId ?? group.title}\` were put together.`,
    `Runtree-Run: ${group.id}`,
  );
}

/** For a branch's whole work as one commit. `agent` is the run that finished it. */
export function patchMessage({ title }: Patch, branch: StoredRun, agent: StoredRun | undefined): string {
  const link = branch.input.issue?.url ?? ('issue' in branch.spec ? branch.spec.issue?.url : undefined);
  return maskTokens(
    paragraphs(
      inOneLine(closingNothing(title)),
      agent && summaryBy(agent),
      agent?.type === 'sandbox' && `Made in Runtree by ${makerOf(agent)}.`,
      [link && `Issue: ${link}`, `Runtree-Run: ${branch.id}`].filter(Boolean).join('\n'),
    ),
  );
}

function inOneLine(title: string): string {
  return title.replace(/\s+/g, ' ').trim();
}

/** What an agent says after it was sent back is about its last mend, and not about the change. */
function summaryBy({ message, followUpOfRunId }: StoredRun): string | undefined {
  if (!message || followUpOfRunId || message.length > MAX_SUMMARY_LENGTH) return undefined;
  return ACTED_ON.test(message) ? undefined : message.trim();
}

function makerOf({ spec: { agent, model } }: SandboxRun): string {
  return agent === 'command' ? 'a script' : `${agent}${model ? ` (${model})` : ''}`;
}

/** A node that has no title of its own is called by its name, which says nothing of the change. */
function subjectOf(run: SandboxRun, root: SourcedRun, issueTitle?: string | null): string {
  return run.title === run.nodeId ? (issueTitle ?? root.spec.issue?.title ?? root.title) : run.title;
}

function placeIn({ spec }: SourcedRun & { type: 'workflow' }, node: string): string {
  return `, in the step \`${node}\` of \`${spec.workflow?.name ?? spec.title}\``;
}
