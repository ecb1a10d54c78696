// Which proofs count. Members write workflows and batches, so only what admins and the base branch have set does.
import { isDeepStrictEqual } from 'node:util';
import { pick } from '../common/pick';
import type { RepoConfig } from '../environment/config';
import { proofOf } from '../proof/findings';
import type { Run } from '../run/run';
import type { ProofSpec, SourceSpec } from '../run/spec';
import type { Verify } from '../sandbox/environment';

/** How the project verifies its code at present. */
export interface Standard {
  project: Pick<SourceSpec, 'image' | 'setup' | 'services'>;
  config: RepoConfig;
  verify: Verify;
}

/** With the repository's settings that its sandboxes had. */
export type Proof = Pick<Run, 'title' | 'status' | 'output'> & { spec: ProofSpec; config: RepoConfig };

/** Undefined if one of a commit's proofs counts. */
export function whyUnproven(proofs: Proof[], standard: Standard): string | undefined {
  if (Object.keys(standard.verify).length === 0) return 'the project has no command that verifies it';
  const objections = proofs.map((proof) => objectionTo(proof, standard));
  return objections.includes(undefined) ? undefined : (objections.at(-1) ?? 'no proof has run on it');
}

function objectionTo(proof: Proof, standard: Standard): string | undefined {
  const { title, status, spec, config } = proof;
  const named = `the proof "${title}"`;
  const output = proofOf(proof);
  if (status !== 'succeeded' || !output) return `${named} has not passed`;
  if (output.unverified?.length) return `${named} has left ${output.unverified.join(', ')} unverified`;
  if (output.ranNoTest) return `${named} ran no test`;

  const passed = output.commands.filter((each) => each.passed).map(({ command }) => command);
  const [missing] = Object.entries(standard.verify).find(([, command]) => !passed.includes(command)) ?? [];
  if (missing) return `${named} did not run the project's command ${missing}`;

  const isSameSandbox =
    Object.keys(spec.sandbox.env ?? {}).length === 0 &&
    isDeepStrictEqual(sandboxOf(spec.sandbox, config), sandboxOf(standard.project, standard.config));
  return isSameSandbox ? undefined : `${named} ran with other sandbox settings than the project has now`;
}

function sandboxOf(stored: Standard['project'], config: RepoConfig): unknown[] {
  return [
    pick(stored, 'image', 'setup', 'services'),
    pick(config, 'image', 'setup', 'services', 'env', 'toolchains'),
  ];
}
