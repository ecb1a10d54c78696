// Which agent works on an item. It is refused for whatever a task with these settings would be.
import { chooseAgent } from '../agent/choice';
import type { Profile } from '../agent/profile';
import { Refusal } from '../common/refusal';
import { type Finding, suggest } from '../workflow/findings';
import { type Entry, refusalOf } from './backlog';
import type { Item } from './batch';
import type { AgentFields } from './request';

/** An item that names another agent or profile takes neither the batch's model nor its profile. */
export function agentFor(
  { own, path, prompt }: Pick<Entry, 'own' | 'path' | 'prompt'>,
  batch: AgentFields,
  profiles: Profile[],
): Item['overrides'] {
  const ofBatch = profileIn(batch, [], profiles);
  const ofItem = profileIn(own, path, profiles);
  const usual = batch.agent ?? ofBatch?.agent ?? 'claude';
  const agent = own.agent ?? ofItem?.agent ?? usual;
  const isUsual = agent === usual && (!ofItem || ofItem === ofBatch);
  const profile = isUsual ? ofBatch : ofItem;
  const model = own.model ?? (isUsual ? batch.model : null) ?? null;
  const reasoning = own.reasoning ?? (isUsual ? batch.reasoning : null) ?? null;
  const limits = { ...batch.limits, ...own.limits };

  // A script spends nothing, so the batch's budget is nothing to it.
  const shared = agent === 'command' ? {} : (batch.budget ?? {});
  try {
    chooseAgent({ agent, model, reasoning, limits, budget: { ...shared, ...own.budget } }, profile ?? null);
  } catch (error) {
    if (!(error instanceof Refusal && error.errors)) throw error;
    const isOwn = (field: string): boolean => !isUsual || field in own;
    throw refusalOf(
      error.errors.map(({ field, message }) => ({
        path: isOwn(field) ? [...path, field] : [field],
        message,
      })),
    );
  }
  if (agent === 'command' && !prompt) {
    throw refusalOf([
      { path, message: 'needs a prompt, since the agent command runs a script and reads no issue' },
    ]);
  }
  const budget = shared.tokens ? { tokens: shared.tokens, ...own.budget } : own.budget;
  return {
    ...{ agent, profileId: profile?.id, budget, attachmentIds: own.attachmentIds },
    ...{ model: model ?? undefined, reasoning: reasoning ?? undefined },
    limits: Object.keys(limits).length > 0 ? limits : undefined,
  };
}

export function profileIn(
  { profile: name, profileId }: Pick<AgentFields, 'profile' | 'profileId'>,
  path: Finding['path'],
  profiles: Profile[],
): Profile | undefined {
  const refusal = (field: string, message: string): Refusal =>
    refusalOf([{ path: [...path, field], message }]);
  if (name && profileId) throw refusal('profile', 'cannot stand beside profileId. Keep one of the two');
  const profile = profiles.find((each) => each.name === name || each.id === profileId);
  if (profile ?? !(name ?? profileId)) return profile;
  throw name
    ? refusal(
        'profile',
        `names the unknown profile "${name}". ${suggest(
          name,
          profiles.map((each) => each.name),
        )}`,
      )
    : refusal('profileId', 'is not a profile of this workspace');
}
