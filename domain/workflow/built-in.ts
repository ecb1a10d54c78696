// The workflows that every project has without writing one.
import type { ReviewPolicy } from '../policy/policy';
import { REVIEW } from '../policy/review';
import type { Requirement } from '../proof/output';
import { GitWorkflow } from '../publishing/publication';
import { compileDefinition, type NamedDefinition } from './definition';
import type { FileAgent, FileEnd, FileGate, FileNodes, InputDeclarations } from './file';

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
/** Failed proofs and findings, each time that a batch gives an item to its agent. */
const MAX_ITEM_VISITS = 4;

const PROMPT = `\${{ inputs.prompt != "" ? inputs.prompt : size(inputs.event) > 0 ? "Make the change that the event below calls for." : "Resolve the issue." }}

Runtree proves your change: the project's checks must pass, a test should fail without the change, and the old tests should still pass. \
So test what you change, and alter existing tests, or how they are run, only where the task calls for it. \
If a finding comes back that is as it should be, as for a refactoring, leave the code and say why. \
Your last message is shown to the reviewer, so make it a short summary of the whole change.\
\${{ size(inputs.event) > 0 ? "\\n\\nThe event, as data:\\n" : "" }}\${{ size(inputs.event) > 0 ? inputs.event : "" }}`;

const NOTHING: FileNodes[string] = {
  kind: 'end',
  status: 'succeeded',
  gitWorkflow: 'none',
  message: 'The agent changed nothing.',
  output: '${{ nodes.work.output }}',
};

const PUBLISH: FileEnd = {
  kind: 'end',
  status: 'succeeded',
  gitWorkflow: '${{ inputs.gitWorkflow }}',
  draft: '${{ inputs.draft }}',
  retry: 2,
};

const REJECTED: FileEnd = { kind: 'end', status: 'cancelled', gitWorkflow: 'none', message: 'Not approved' };

const ENDS: FileNodes = { publish: PUBLISH, nothing: NOTHING, rejected: REJECTED };

/** The prompt is run by the agent `command`. */
interface Script {
  profile?: string;
}

type WorkSettings = Pick<FileAgent, 'title' | 'retry'>;

function workOfModel(maxVisits: number, settings?: WorkSettings): FileNodes {
  return {
    work: {
      kind: 'agent',
      ...settings,
      prompt: PROMPT,
      maxVisits,
      next: { succeeded: 'proof', unchanged: 'any-work' },
    },
    // An agent that was sent back may leave its earlier work as it is.
    'any-work': {
      kind: 'gate',
      if: 'nodes.work.visits > 1',
      message: 'The agent changed nothing',
      next: { succeeded: 'proof', failed: 'nothing' },
    },
  };
}

/** A script cannot mend its work, so no route leads back to it. */
function workOfScript({ profile }: Script, settings?: WorkSettings): FileNodes {
  return {
    work: {
      kind: 'agent',
      ...settings,
      agent: 'command',
      profile,
      prompt: 'eval "$SCRIPT"',
      env: { SCRIPT: '${{ inputs.prompt }}' },
      next: { succeeded: 'proof', unchanged: 'nothing' },
    },
  };
}

const PROOF: FileGate = { kind: 'gate', prove: true };

const BY_MODEL: FileNodes = {
  ...workOfModel(MAX_VISITS),
  proof: { ...PROOF, next: { succeeded: 'review', failed: 'work', findings: 'work', unverified: 'review' } },
  review: { kind: 'human', next: { approve: 'publish', rework: 'work', reject: 'rejected' } },
};

function byScript(script: Script): FileNodes {
  return {
    ...workOfScript(script),
    proof: { ...PROOF, next: { succeeded: 'review', unverified: 'review' } },
    review: { kind: 'human', next: { approve: 'publish', reject: 'rejected' } },
  };
}

/** An agent, a proof, an approval and a pull request. */
export function changeWorkflow(script?: Script): NamedDefinition {
  return builtIn(CHANGE, { ...(script ? byScript(script) : BY_MODEL), ...ENDS });
}

const REVIEW_INPUTS: InputDeclarations = {
  ...CHANGE_INPUTS,
  branch: { type: 'string', default: '' },
  pullRequestTitle: { type: 'string', default: '' },
};

/** What a policy asks for, on work that another run has finished, and then the push. */
export function reviewWorkflow(
  { requireProof, requireOtherApprover }: ReviewPolicy,
  hasBranch: boolean,
): NamedDefinition {
  const publish = { ...PUBLISH, title: '${{ inputs.pullRequestTitle }}' };
  const nodes: FileNodes = {
    ...(requireProof && { proof: { ...PROOF, next: requireOtherApprover ? 'approval' : 'publish' } }),
    ...(requireOtherApprover && {
      approval: { kind: 'human', next: { approve: 'publish', reject: 'rejected' } },
      rejected: REJECTED,
    }),
    publish: hasBranch ? { ...publish, branch: '${{ inputs.branch }}' } : publish,
  };
  return builtIn(REVIEW, nodes, REVIEW_INPUTS);
}

interface ItemBody {
  script?: Script;
  require: Requirement[];
  /** False where the agent has heard them, and now only has to fit its work to other work. */
  returnsFindings: boolean;
}

/** One visit of a batch's item. The batch asks for the approval, and lands the work. */
export function itemWorkflow({ script, require, returnsFindings }: ItemBody): NamedDefinition {
  const next = { failed: 'work', ...(returnsFindings && { findings: 'work' }) };
  // Nobody is there at night to retry what a restart of Docker has ended.
  const retry: FileGate['retry'] = { attempts: 4, on: ['outage'] };
  // Questions and logs name the agent's run, and a batch has many.
  const work = { title: '${{ inputs.title }}', retry };
  const nodes = script
    ? { ...workOfScript(script, work), proof: { ...PROOF, require, retry } }
    : { ...workOfModel(MAX_ITEM_VISITS, work), proof: { ...PROOF, require, retry, next } };
  return builtIn('item', { ...nodes, nothing: NOTHING }, { ...CHANGE_INPUTS, title: { type: 'string' } });
}

function builtIn(name: string, nodes: FileNodes, inputs = CHANGE_INPUTS): NamedDefinition {
  return { ...compileDefinition({ name, inputs, nodes }), builtIn: true };
}
