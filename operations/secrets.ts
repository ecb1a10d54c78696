import type { Scope } from '../domain/common';
import { RunFault } from '../domain/failure';
import type { Page } from '../domain/page';
import { type Redact, redactor } from '../domain/redaction';
import { notFound } from '../domain/refusal';
import type { RevealedSecret, Secret, SecretInput } from '../domain/secret';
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
