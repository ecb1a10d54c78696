// The workflow that every project has without writing one: an agent, a proof, an approval and a pull request.
import { GitWorkflow } from '../publishing/publication';
import { compileDefinition, type NamedDefinition } from './definition';
import type { FileNodes, InputDeclarations } from './file';

export const CHANGE = 'change';

export const CHANGE_INPUTS: InputDeclarations = {
  prompt: { type: 'string', default: '', description: 'What to do. An issue or an event may say it instead' },
  event: { type: 'object', default: {}, description: 'What a trigger was told' },
  gitWorkflow: {
    type: 'string',
    enum: GitWorkflow.options,
    default: 'pull_request',
    description: 'What becomes of the work once it is approved',
  },
  draft: { type: 'boolean', default: false, description: 'Opens the pull request as a draft' },
};

/** Failed proofs, findings and a person's reworks together. */
const MAX_VISITS = 8;

const PROMPT = `\${{ inputs.prompt != "" ? inputs.prompt : size(inputs.event) > 0 ? "Make the change that the event below calls for." : "Resolve the issue." }}

Runtree proves your change: the project's checks must pass, a test should fail without the change, and the old tests should still pass. \
So test what you change, and alter existing tests, or how they are run, only where the task calls for it. \
If a finding comes back that is as it should be, as for a refactoring, leave the code and say why. \
Your last message is shown to the reviewer, so make it a short summary of the whole change.\
\${{ size(inputs.event) > 0 ? "\\n\\nThe event, as data:\\n" : "" }}\${{ size(inputs.event) > 0 ? inputs.event : "" }}`;

const ENDS: FileNodes = {
  publish: {
    kind: 'end',
    status: 'succeeded',
    gitWorkflow: '${{ inputs.gitWorkflow }}',
    draft: '${{ inputs.draft }}',
    retry: 2,
  },
  nothing: {
    kind: 'end',
    status: 'succeeded',
    gitWorkflow: 'none',
    message: 'The agent changed nothing.',
    output: '${{ nodes.work.output }}',
  },
  rejected: { kind: 'end', status: 'cancelled', gitWorkflow: 'none', message: 'Not approved' },
};

const BY_MODEL: FileNodes = {
  work: {
    kind: 'agent',
    prompt: PROMPT,
    maxVisits: MAX_VISITS,
    next: { succeeded: 'proof', unchanged: 'any-work' },
  },
  // An agent that was sent back may leave its earlier work as it is.
  'any-work': {
    kind: 'gate',
    if: 'nodes.work.visits > 1',
    message: 'The agent changed nothing',
    next: { succeeded: 'proof', failed: 'nothing' },
  },
  proof: {
    kind: 'gate',
    prove: true,
    next: { succeeded: 'review', failed: 'work', findings: 'work', unverified: 'review' },
  },
  review: { kind: 'human', next: { approve: 'publish', rework: 'work', reject: 'rejected' } },
};

/** A script cannot mend its work, so nothing goes back to it. */
function byScript(profile: string | undefined): FileNodes {
  return {
    work: {
      kind: 'agent',
      agent: 'command',
      profile,
      prompt: 'eval "$SCRIPT"',
      env: { SCRIPT: '${{ inputs.prompt }}' },
      next: { succeeded: 'proof', unchanged: 'nothing' },
    },
    proof: { kind: 'gate', prove: true, next: { succeeded: 'review', unverified: 'review' } },
    review: { kind: 'human', next: { approve: 'publish', reject: 'rejected' } },
  };
}

/** With `script`, the prompt is run by the agent `command`. */
export function changeWorkflow(script?: { profile?: string }): NamedDefinition {
  const nodes = { ...(script ? byScript(script.profile) : BY_MODEL), ...ENDS };
  return { ...compileDefinition({ name: CHANGE, inputs: CHANGE_INPUTS, nodes }), builtIn: true };
}
