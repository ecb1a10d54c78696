import { NEVER_IN_SANDBOX, partsOf, readCloudCredential } from '../../domain/agent/cloud-credential';
import { DEFAULT_SECRETS } from '../../domain/agent/provider';
import type { Page } from '../../domain/common/page';
import { invalid } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import { type Holder, isOwnedBy, notFoundIn, refuseIfReadOnly } from '../../domain/common/shared';
import type { StoredRun } from '../../domain/run/stored';
import { secretsIn } from '../../domain/sandbox/environment';
import { type Redact, type Redactor, redactor } from '../../domain/secret/redaction';
import {
  type ProjectName,
  type Secret,
  type SecretInput,
  type SharedSecretChanges,
  type SharedSecretInput,
  whyNoKey,
} from '../../domain/secret/secret';
import { maskTokens } from '../../domain/tokens/mask';
import { linkedNodes } from '../../domain/workflow/definition';
import type { Db } from '../../store/database';
import { selectProjectsUnder } from '../../store/holders';
import { loadProfiles } from '../../store/profiles';
import { loadRoot } from '../../store/runs';
import {
  deleteSecret,
  loadSecrets,
  selectHandedSecrets,
  selectSecrets,
  unsealSecrets,
  updateSecret,
  upsertSecret,
} from '../../store/secrets';
import type { Services } from '../services';

export async function setSecret(
  { db, secretsKey }: Services,
  holder: Holder,
  input: SharedSecretInput,
): Promise<Secret> {
  const replaced = (await loadSecrets(db, holder, [input.name])).find((secret) => isOwnedBy(holder, secret));
  const credential = readCloudCredential(input, replaced);
  const flaw = !credential && whyNoKey(input.value);
  if (flaw && (await isMeantAsModelKey(db, holder, input))) {
    throw invalid('value', `${flaw}. Give only the API key or token that the provider issued`);
  }
  const projects = await selectProjectsUnder(db, holder);
  checkProjects(holder, input, projects);
  return seenAmong(
    projects,
    await upsertSecret(db, secretsKey, holder, { ...input, cloud: null, ...credential }),
  );
}

async function isMeantAsModelKey(db: Db, holder: Holder, { name, baseUrl }: SecretInput): Promise<boolean> {
  if (baseUrl || Object.values(DEFAULT_SECRETS).flat().includes(name)) return true;
  return (await loadProfiles(db, holder)).some(({ credential }) => credential === name);
}

export async function editSecret(
  { db }: Services,
  holder: Holder,
  name: string,
  changes: SharedSecretChanges,
): Promise<Secret> {
  const { cloud } = await readOwnSecret(db, holder, name);
  if (cloud && changes.allowInSandbox) throw invalid('allowInSandbox', NEVER_IN_SANDBOX);
  const projects = await selectProjectsUnder(db, holder);
  checkProjects(holder, changes, projects);
  return seenAmong(projects, await updateSecret(db, holder, name, changes));
}

export async function removeSecret({ db }: Services, holder: Holder, name: string): Promise<void> {
  await readOwnSecret(db, holder, name);
  await deleteSecret(db, holder, name);
}

export async function listSecrets({ db }: Services, holder: Holder): Promise<Page<Secret>> {
  const projects = await selectProjectsUnder(db, holder);
  const secrets = await selectSecrets(db, holder);
  return { items: secrets.map((secret) => seenAmong(projects, secret)), nextCursor: null };
}

export async function listProjectNames({ db }: Services, holder: Holder): Promise<Page<ProjectName>> {
  return { items: await selectProjectsUnder(db, holder), nextCursor: null };
}

async function readOwnSecret(db: Db, holder: Holder, name: string): Promise<Secret> {
  const [secret] = await loadSecrets(db, holder, [name]);
  if (!secret) throw notFoundIn(holder, 'secret', name);
  refuseIfReadOnly(holder, 'secret', secret);
  return secret;
}

function checkProjects(holder: Holder, { projectIds }: SharedSecretChanges, projects: ProjectName[]): void {
  const known = new Set(projects.map(({ id }) => id));
  const unknown = projectIds?.find((id) => !known.has(id));
  if (unknown) throw invalid('projectIds', notFoundIn(holder, 'project', unknown).message);
}

/** Leaves out the projects of other workspaces, and those that went with a deleted one. */
function seenAmong(projects: ProjectName[], secret: Secret): Secret {
  const allowed = secret.projectIds && new Set(secret.projectIds);
  return { ...secret, projectIds: allowed && projects.map(({ id }) => id).filter((id) => allowed.has(id)) };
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
    secrets
      .flatMap(partsOf)
      .filter(
        ({ name, value }) =>
          handed.includes(name) || (value.length >= UNMISTAKABLE_LENGTH && !value.includes('\n')),
      ),
  );
}
