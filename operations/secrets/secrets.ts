import { DEFAULT_SECRETS } from '../../domain/agent/provider';
import type { Page } from '../../domain/common/page';
import { invalid } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import { RunFault } from '../../domain/run/failure';
import type { StoredRun } from '../../domain/run/stored';
import { secretsIn, type Variables } from '../../domain/sandbox/environment';
import { type Redact, type Redactor, redactor } from '../../domain/secret/redaction';
import { type RevealedSecret, type Secret, type SecretInput, whyNoKey } from '../../domain/secret/secret';
import { maskTokens } from '../../domain/tokens/mask';
import { linkedNodes } from '../../domain/workflow/definition';
import type { Db } from '../../store/database';
import { loadProfiles } from '../../store/profiles';
import { loadRoot } from '../../store/runs';
import {
  deleteSecret,
  selectHandedSecrets,
  selectSecrets,
  unsealSecrets,
  updateSecret,
  upsertSecret,
} from '../../store/secrets';
import { onDatabase } from '../on-database';
import type { Services } from '../services';
import { checkMayEnterSandbox } from './sandbox-secrets';

export async function setSecret(
  { db, secretsKey }: Services,
  scope: Scope,
  input: SecretInput,
): Promise<Secret> {
  const flaw = whyNoKey(input.value);
  if (flaw && (await isMeantAsModelKey(db, scope, input))) {
    throw invalid('value', `${flaw}. Give only the API key or token that the provider issued`);
  }
  return upsertSecret(db, secretsKey, scope, input);
}

async function isMeantAsModelKey(db: Db, scope: Scope, { name, baseUrl }: SecretInput): Promise<boolean> {
  if (baseUrl || Object.values(DEFAULT_SECRETS).flat().includes(name)) return true;
  return (await loadProfiles(db, scope)).some(({ credential }) => credential === name);
}

export const editSecret = onDatabase(updateSecret);
export const removeSecret = onDatabase(deleteSecret);

export async function listSecrets({ db }: Services, scope: Scope): Promise<Page<Secret>> {
  return { items: await selectSecrets(db, scope), nextCursor: null };
}

/** Returns the first of the named secrets that exists. */
export async function revealSecret(
  { db, secretsKey }: Services,
  scope: Scope,
  ...names: [string, ...string[]]
): Promise<RevealedSecret> {
  for (const name of names) {
    const [secret] = await unsealSecrets(db, secretsKey, scope, name);
    if (secret) return secret;
  }
  throw new RunFault('secret_missing', `This workspace has no secret ${names[0]}`);
}

/** For a run's sandbox, or its services. */
export async function revealVariables(
  services: Services,
  run: StoredRun,
  variables: Variables = {},
): Promise<Record<string, string>> {
  await checkMayEnterSandbox(services.db, run, secretsIn(variables));
  const revealed: Record<string, string> = {};
  for (const [name, value] of Object.entries(variables)) {
    revealed[name] =
      typeof value === 'string' ? value : (await revealSecret(services, run, value.secret)).value;
  }
  return revealed;
}

export async function workspaceRedactor({ db, secretsKey }: Services, scope: Scope): Promise<Redact> {
  const redact = redactor(await unsealSecrets(db, secretsKey, scope));
  return (text) => maskTokens(redact(text));
}

/** Shorter secrets are words like `postgres` too often, and redacting those would damage honest code. */
const UNMISTAKABLE_LENGTH = 16;

/** Redacts from a diff the secrets that the run's tree was given, and any secret too long to appear by chance. */
export async function patchRedactor({ db, secretsKey }: Services, run: StoredRun): Promise<Redactor> {
  const { spec } = run.parentRunId ? await loadRoot(db, run) : run;
  const nodes = linkedNodes(spec.type === 'workflow' ? [spec.node] : []);
  const handed = [
    ...nodes.flatMap((node) => ('env' in node ? secretsIn(node.env) : [])),
    ...(await selectHandedSecrets(db, run)),
  ];
  const secrets = await unsealSecrets(db, secretsKey, run);
  return redactor(
    secrets.filter(
      ({ name, value }) =>
        handed.includes(name) || (value.length >= UNMISTAKABLE_LENGTH && !value.includes('\n')),
    ),
  );
}
