import { proofSpec } from '../../../domain/workflow/sandbox-spec';
import { PARENT, type RunType } from './type';

/** A gate that runs tests on the old code and the new. Each such row is a sandbox run below it. */
export const proof: RunType<'proof'> = {
  enter(node, context) {
    if (node.kind !== 'gate' || node.prove === undefined) return undefined;
    return { spec: proofSpec(node, node.prove, context) };
  },
  // Its rows end it: see operations/proof/advance.ts.
  ...PARENT,
};
