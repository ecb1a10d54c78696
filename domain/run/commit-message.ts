// The message of the commit that Runtree makes of what an agent left uncommitted. It quotes neither the prompt,
// which may be private, nor the agent, whose words a forge would act on.
import { paragraphs } from '../common/text';
import { maskTokens } from '../tokens/mask';
import type { SandboxRun, SourcedRun } from './stored';

const CAUSES = {
  review: 'It answers a review of the pull request.',
  checks: "It answers a failure of the forge's CI.",
};

export function commitMessage(run: SandboxRun, root: SourcedRun, issue?: { title?: string | null }): string {
  const { agent, model, merge } = run.spec;
  const maker = agent === 'command' ? 'a script' : `${agent}${model ? ` (${model})` : ''}`;
  const step = run.nodeId && root.type === 'workflow' && placeIn(root, run.nodeId);
  const { revision } = root.input;
  const link = root.input.issue?.url ?? root.spec.issue?.url;
  return maskTokens(
    paragraphs(
      (merge ? `Merge branch ${merge.key}` : subjectOf(run, root, issue?.title)).replace(/\s+/g, ' ').trim(),
      [`Made in Runtree by ${maker}${step || ''}.`, revision && CAUSES[revision.cause]]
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

/** A node that has no title of its own is called by its name, which says nothing of the change. */
function subjectOf(run: SandboxRun, root: SourcedRun, issueTitle?: string | null): string {
  return run.title === run.nodeId ? (issueTitle ?? root.spec.issue?.title ?? root.title) : run.title;
}

function placeIn({ spec }: SourcedRun & { type: 'workflow' }, node: string): string {
  return `, in the step \`${node}\` of \`${spec.workflow?.name ?? spec.title}\``;
}
