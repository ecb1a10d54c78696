import type { Scope } from '../domain/common';
import { RunFault } from '../domain/failure';
import type { Page } from '../domain/page';
import { type Redact, redactor } from '../domain/redaction';
import { notFound } from '../domain/refusal';
import type { RevealedSecret, Secret, SecretInput } from '../domain/secret';
import { linkedNodes } from '../domain/workflow/definition';
import { loadRun, type StoredRun } from '../store/runs';
import { deleteSecret, selectSecrets, unsealSecrets, upsertSecret } from '../store/secrets';
import type { Services } from './services';

export async function setSecret(
  { db, secretsKey }: Services,
  scope: Scope,
  input: SecretInput,
): Promise<Secret> {
  return upsertSecret(db, secretsKey, scope, input);
}

export async function listSecrets({ db }: Services, scope: Scope): Promise<Page<Secret>> {
  return { items: await selectSecrets(db, scope), nextCursor: null };
}

export async function removeSecret({ db }: Services, scope: Scope, name: string): Promise<void> {
  if (!(await deleteSecret(db, scope, name))) throw notFound('secret', name);
}

export async function revealSecret(
  { db, secretsKey }: Services,
  scope: Scope,
  name: string,
): Promise<RevealedSecret> {
  const [secret] = await unsealSecrets(db, secretsKey, scope, name);
  if (secret) return secret;
  const nextStep = `Store it with \`runtree secret set ${name}\`, then try again.`;
  throw new RunFault('secret_missing', `This workspace has no secret ${name}`, nextStep);
}

export async function workspaceRedactor({ db, secretsKey }: Services, scope: Scope): Promise<Redact> {
  return redactor(await unsealSecrets(db, secretsKey, scope));
}

/** Shorter secrets are words like `postgres` too often, and redacting those would damage honest code. */
const UNMISTAKABLE_LENGTH = 16;

/** For a diff: the secrets that the run's workflow hands to a sandbox, and those that are not there by chance. */
export async function patchRedactor({ db, secretsKey }: Services, run: StoredRun): Promise<Redact> {
  const { spec } = run.parentRunId ? await loadRun(db, run.rootRunId) : run;
  const variables = linkedNodes(spec.type === 'workflow' ? [spec.node] : []).flatMap((node) =>
    Object.values(('env' in node && node.env) || {}),
  );
  const handed = variables.flatMap((value) => (typeof value === 'string' ? [] : value.secret));
  const secrets = await unsealSecrets(db, secretsKey, run);
  return redactor(
    secrets.filter(
      ({ name, value }) =>
        handed.includes(name) || (value.length >= UNMISTAKABLE_LENGTH && !value.includes('\n')),
    ),
  );
}
