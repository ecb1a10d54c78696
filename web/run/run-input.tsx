import type { ReactNode } from 'react';
import type { Run } from '../../domain/run';
import { describeAgent } from '../tasks/agent-fields';
import { Code } from '../ui/code';
import { Facts } from '../ui/facts';
import { Section } from '../ui/page';
import { Commit } from './commit';

/** What a run was asked to do, and was handed. */
export function RunInput({ run: { spec, input, baseCommit, image, imageReason } }: { run: Run }): ReactNode {
  const sandbox = spec.type === 'sandbox' ? spec : undefined;
  const documents = {
    [sandbox?.agent === 'command' ? 'Command' : 'Prompt']: sandbox?.prompt,
    Condition: spec.type === 'if' ? spec.expression : undefined,
    Message: 'message' in spec ? spec.message : undefined,
    Inputs: Object.keys(input.inputs ?? {}).length > 0 ? input.inputs : undefined,
    Item: input.item,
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
