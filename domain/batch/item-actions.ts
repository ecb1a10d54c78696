// What a person may do to one item of a batch.
import type { z } from 'zod';
import { Overrides } from '../run/spec';
import { changedBudget } from '../usage/budget';
import type { Item, ItemState } from './batch';

export function mayCancel(state: ItemState): boolean {
  return ['waiting', 'working', 'asking', 'ready'].includes(state);
}

/** A retry starts over. An item that is blocked goes on by itself, once what it needs is ready. */
export function mayRetry(state: ItemState): boolean {
  return ['failed', 'unchanged', 'left_out'].includes(state);
}

/** Whether a message makes its agent go on from the work that it has left. */
export function maySendBack(state: ItemState): boolean {
  return mayRetry(state) || state === 'ready' || state === 'published';
}

/** The `output` of a choice to retry. It holds for all later visits. */
export const ItemChanges = Overrides.pick({
  prompt: true,
  agent: true,
  model: true,
  reasoning: true,
  profileId: true,
  limits: true,
  budget: true,
});
export type ItemChanges = z.infer<typeof ItemChanges>;

export function changedItem(item: Item, { prompt = item.prompt, ...changes }: ItemChanges): Item {
  const { agent, model, reasoning, profileId, ...rest } = item.overrides;
  // A profile brings its own agent, and one agent's model is seldom another's.
  const isOtherAgent = changes.agent !== undefined && changes.agent !== agent;
  const kept = changes.profileId ? rest : isOtherAgent ? { ...rest, profileId } : item.overrides;
  const budget = changes.budget ? changedBudget(rest.budget ?? {}, changes.budget) : rest.budget;
  return { ...item, prompt, overrides: { ...kept, ...changes, ...(budget && { budget }) } };
}
