// A review is a run of a built-in workflow, which gives another run's finished work what the policy asks for and publishes it.
import type { PublishSettings } from '../publishing/publication';
import type { Run } from '../run/run';

export const REVIEW = 'review';

/** Its `followUpOfRunId` is the run that did the work. */
export function isReview({ spec, followUpOfRunId }: Pick<Run, 'spec' | 'followUpOfRunId'>): boolean {
  const workflow = spec.type === 'workflow' ? spec.workflow : undefined;
  return workflow?.name === REVIEW && 'builtIn' in workflow && followUpOfRunId !== null;
}

export function settingsOfReview({ input }: Pick<Run, 'input'>): PublishSettings {
  return input.inputs as unknown as PublishSettings;
}

/** Any other run that goes on in another has failed, at a provider's limit. */
export function wentToReview({
  status,
  continuedInRunId,
}: Pick<Run, 'status' | 'continuedInRunId'>): boolean {
  return status === 'succeeded' && continuedInRunId !== null;
}
