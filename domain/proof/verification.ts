import { chooseAgent } from '../agent/choice';
import { type ProofSpec, SourceSpec } from '../run/spec';
import { TASK_DEFAULTS } from '../task/task';

export interface Verification extends Pick<ProofSpec, 'title' | 'verify' | 'mayFail' | 'afresh'> {
  commit: string;
}

/** A proof that runs the commands on one commit, and compares nothing. Without `verify`, they are the project's. */
export function verificationSpec(source: SourceSpec, { commit, ...own }: Verification): ProofSpec {
  return {
    type: 'proof',
    ...own,
    onlyVerifies: true,
    command: null,
    require: [],
    hunksSeconds: null,
    since: commit,
    sandbox: {
      type: 'sandbox',
      title: own.title,
      ...SourceSpec.parse(source),
      ...chooseAgent({ ...TASK_DEFAULTS, agent: 'command', limits: {} }, null),
      attachmentIds: [],
      gitWorkflow: 'none',
      env: {},
      readOnly: true,
    },
  };
}
