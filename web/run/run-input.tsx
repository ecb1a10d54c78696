import { FileInput } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Run } from '../../domain/run/run';
import { shorten } from '../../domain/common/text';
import { describeAgent } from '../tasks/agent-fields';
import { Code } from '../ui/code';
import { DialogButton } from '../ui/dialog';
import { Facts } from '../ui/facts';
import { Section } from '../ui/page';
import { Commit } from './commit';

const EXCERPT_LENGTH = 300;

/** The start of the prompt, and the way to the rest. */
export function RunInputButton({ run }: { run: Run }): ReactNode {
  return (
    <>
      <p className="min-w-0 flex-1 truncate pl-2 text-right text-muted max-sm:hidden">
        {run.spec.type === 'sandbox' && shorten(run.spec.prompt, EXCERPT_LENGTH)}
      </p>
      <DialogButton
        wide
        needs="viewer"
        button={{ icon: FileInput, children: 'Input' }}
        title={`Input of ${run.title}`}
      >
        {() => (
          <div className="space-y-4 overflow-y-auto p-5">
            <RunInput run={run} />
          </div>
        )}
      </DialogButton>
    </>
  );
}

/** What a run was asked to do, and was handed. */
export function RunInput({ run: { spec, input, baseCommit, image, imageReason } }: { run: Run }): ReactNode {
  const sandbox = spec.type === 'sandbox' ? spec : undefined;
  const documents = {
    [sandbox?.agent === 'command' ? 'Command' : 'Prompt']: sandbox?.prompt,
    Condition: spec.type === 'if' ? spec.expression : undefined,
    Message: 'message' in spec ? spec.message : undefined,
    Inputs: Object.keys(input.inputs ?? {}).length > 0 ? input.inputs : undefined,
    Item: input.item,
    'Put together': spec.type === 'combine' ? spec.patches.map(({ key }) => key).join('\n') : undefined,
    Lands: spec.type === 'landing' ? spec.items.map(({ key }) => key).join('\n') : undefined,
    Issue: input.issue,
    'Asked of this follow-up': input.followUp?.prompt,
    'Asked of this revision': input.revision?.text,
    'Feedback from the step before': input.feedback,
  };
  return (
    <>
      <Facts
        layout="table"
        facts={{
          Agent: sandbox && describeAgent(sandbox),
          Profile: sandbox?.profile?.name,
          Image: image,
          'Why this image': imageReason,
          Signal: spec.type === 'signal' && spec.signal,
          'Started from': baseCommit && <Commit id={baseCommit} />,
        }}
      />
      {Object.entries(documents)
        .filter(([, value]) => value !== undefined && value !== null)
        .map(([title, value]) => (
          <Section key={title} title={title}>
            <Code value={value} />
          </Section>
        ))}
      <details>
        <summary className="mb-1.5 text-xs font-medium text-muted">The whole spec</summary>
        <Code value={spec} />
      </details>
    </>
  );
}
