import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { freeName, nameAndId, refuseIfNameTaken } from '../../domain/common/names';
import type { Actor, Scope } from '../../domain/common/shapes';
import { conflict, type FieldError, invalid, refuseFields, validate } from '../../domain/common/refusal';
import { checkFilter, checkInputs, withDefaults, withEvent } from '../../domain/trigger/mapping';
import {
  type Trigger,
  type TriggerChanges,
  type TriggerDefinition,
  TriggerInput,
} from '../../domain/trigger/trigger';
import { CHANGE_INPUTS } from '../../domain/workflow/built-in';
import type { Db } from '../../store/database';
import { readProject } from '../../store/projects';
import { addStarters } from '../../store/starters';
import {
  definitionOf,
  deleteTrigger,
  insertTrigger,
  lockTrigger,
  lockTriggerNames,
  readTrigger,
  sealTriggerSecret,
  setCursor,
  setPause,
  type StoredTrigger,
  updateTrigger,
} from '../../store/triggers';
import { blame } from '../tasks/save';
import type { Services } from '../services';
import { refuseIfScript } from '../workflows/start';
import { kindOf } from './kinds';
import { present } from './show';
import { declaredIn, readTaskOrWorkflow } from './task-or-workflow';
import { alignWebhooks } from './webhooks';

const MIN_HOOK_SECRET_LENGTH = 16;

interface Checked {
  definition: TriggerDefinition;
  hasDefaultName: boolean;
  secret?: string;
  cursor?: unknown;
}

export async function createTrigger(services: Services, actor: Actor, input: TriggerInput): Promise<Trigger> {
  const hookSecret = kindOf(input).hook && (input.secret ?? newHookSecret());
  const checked = await check(services, actor, { ...input, secret: hookSecret ?? input.secret });
  const trigger = await services.db.$transaction(async (tx) => {
    const others = await lockTriggerNames(tx, actor);
    if (!input.name) refuseIfDuplicate(checked.definition, others);
    const inserted = await insertTrigger(tx, actor, withUniqueName(checked, others));
    await addStarters(tx, actor, inserted.id, { names: [actor.name] });
    await storeSecretAndCursor(services, tx, inserted, checked);
    return inserted;
  });
  return { ...(await presentSaved(services, trigger)), secret: hookSecret };
}

export async function editTrigger(
  services: Services,
  actor: Actor,
  id: string,
  changes: TriggerChanges,
): Promise<Trigger> {
  const before = await readTrigger(services.db, actor, id);
  if ((changes.kind ?? before.kind) !== before.kind) {
    throw invalid('kind', 'never changes; create another trigger');
  }
  const merged = Object.entries({ ...definitionOf(before), ...changes }).filter(
    ([, value]) => value !== null,
  );
  // Outside the transaction, since a check may ask another server.
  const checked = await check(services, actor, validate(TriggerInput, Object.fromEntries(merged)), before);

  const trigger = await services.db.$transaction(async (tx) => {
    const others = (await lockTriggerNames(tx, actor)).filter((other) => other.id !== before.id);
    if (!isDeepStrictEqual(definitionOf(await lockTrigger(tx, before)), definitionOf(before))) {
      throw conflict('Someone else has just changed this trigger. Look at it, and try again.');
    }
    // Only a new name is checked, since triggers that release 0.1 stored may share one.
    const keepsName = checked.definition.name === before.name;
    const updated = await updateTrigger(
      tx,
      id,
      keepsName ? checked.definition : withUniqueName(checked, others),
    );
    await addStarters(tx, actor, id, { names: [actor.name] });
    await storeSecretAndCursor(services, tx, updated, checked);
    return updated;
  });
  return presentSaved(services, trigger);
}

/** Its runs stay, and active ones finish. */
export async function removeTrigger(services: Services, scope: Scope, id: string): Promise<void> {
  await deleteTrigger(services.db, scope, id);
  await alignWebhooks(services, id, { anew: true });
}

export async function setTriggerPaused(
  services: Services,
  actor: Actor,
  id: string,
  paused: boolean,
): Promise<Trigger> {
  const trigger = await readTrigger(services.db, actor, id);
  if (paused === (trigger.pausedAt !== null)) return present(services, trigger);
  return present(services, await setPause(services.db, id, paused ? `Paused by ${actor.name}.` : null));
}

/** The old secret stops working at once. */
export async function rotateSecret(services: Services, actor: Actor, id: string): Promise<Trigger> {
  const trigger = await readTrigger(services.db, actor, id);
  if (!kindOf(trigger).hook) throw conflict('This trigger has no hook, and so no secret to rotate.');
  const secret = newHookSecret();
  await addStarters(services.db, actor, id, { names: [actor.name] });
  await sealTriggerSecret(services.db, services.secretsKey, trigger, secret);
  return { ...(await presentSaved(services, trigger)), secret };
}

/** The forge is told at once, so that the answer can say how that went. After a failure, the worker tries again. */
async function presentSaved(services: Services, trigger: StoredTrigger): Promise<Trigger> {
  if (trigger.kind === 'git') await alignWebhooks(services, trigger.id, { anew: true });
  return present(services, trigger);
}

async function check(
  services: Services,
  { workspaceId, isInstallAdmin }: Actor,
  { secret, ...input }: TriggerInput,
  before?: StoredTrigger,
): Promise<Checked> {
  const { db } = services;
  const kind = kindOf(input);
  const { name, projectIds, declared } = await readTaskOrWorkflow(db, { ...input, workspaceId });
  for (const id of input.projectIds) await readProject(db, { workspaceId }, id).catch(blame('projectIds'));

  if (input.taskId && Object.keys(input.overrides).length > 0) {
    throw invalid('overrides', 'is for a workflow: a task names its own agent');
  }
  await refuseIfScript(db, { workspaceId }, input.overrides);

  const errors = [
    ...checkFilter(input.filter),
    ...(input.workflowName
      ? await checkInProjects(services, { workspaceId }, input, input.workflowName)
      : checkInputs(withDefaults(input.inputs, kind.defaultInputs ?? {}, declared), declared)),
  ];
  if (errors.length > 0) throw refuseFields('invalid', errors);
  if (secret && !kind.hook && !kind.connect) throw invalid('secret', `has no use in a ${input.kind} trigger`);
  if (secret && kind.hook && secret.length < MIN_HOOK_SECRET_LENGTH) {
    throw invalid(
      'secret',
      `must be at least ${MIN_HOOK_SECRET_LENGTH} characters. Leave it out to have one made`,
    );
  }

  // The password is given with every change of server, so its giver's rights decide which servers are allowed.
  const reach = kind.connect && { mayReachPrivate: secret ? isInstallAdmin : before?.mayReachPrivate };
  const definition = { ...input, ...reach, name: input.name ?? name };
  await kind.check?.(services, { ...definition, workspaceId }, projectIds);
  const cursor = await kind.connect?.(definition, secret, before);
  return { definition, hasDefaultName: !input.name, secret, cursor };
}

/** Each project must have the workflow, and each may have its own. */
async function checkInProjects(
  services: Services,
  scope: Scope,
  trigger: TriggerInput,
  name: string,
): Promise<FieldError[]> {
  const { defaultInputs } = kindOf(trigger);
  for (const projectId of trigger.projectIds) {
    const declared = await declaredIn(services, scope, projectId, name).catch(blame('workflowName'));
    if (declared === CHANGE_INPUTS && !defaultInputs && !trigger.inputs.prompt) {
      return [
        { field: 'inputs.prompt', message: `is required, since a ${trigger.kind} does not say what to do` },
      ];
    }
    const errors = checkInputs(withEvent(trigger.inputs, defaultInputs, declared), declared);
    if (errors.length > 0) return errors;
  }
  return [];
}

function withUniqueName({ definition, hasDefaultName }: Checked, others: StoredTrigger[]): TriggerDefinition {
  if (hasDefaultName) return { ...definition, name: freeName(definition.name, others) };
  refuseIfNameTaken('trigger', definition.name, others);
  return definition;
}

/** Without a name, only its settings show that the same request has been made before. */
function refuseIfDuplicate(definition: TriggerDefinition, others: StoredTrigger[]): void {
  const settingsOf = (trigger: TriggerDefinition): object => ({
    ...trigger,
    name: null,
    mayReachPrivate: null,
  });
  const first = others.find((other) =>
    isDeepStrictEqual(settingsOf(definitionOf(other)), settingsOf(definition)),
  );
  if (first) {
    throw conflict(
      `The trigger ${nameAndId(first)} has these settings already. To add a second, give it a name.`,
    );
  }
}

async function storeSecretAndCursor(
  services: Services,
  tx: Db,
  trigger: StoredTrigger,
  { secret, cursor }: Checked,
): Promise<void> {
  if (secret) await sealTriggerSecret(tx, services.secretsKey, trigger, secret);
  if (cursor) await setCursor(tx, trigger.id, cursor);
}

/** Hex is also base64, as Standard Webhooks wants, and needs no escaping in an address. */
function newHookSecret(): string {
  return `whsec_${randomBytes(24).toString('hex')}`;
}
