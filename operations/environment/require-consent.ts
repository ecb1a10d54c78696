import type { NextStep } from '../../domain/common/next-step';
import { Refusal } from '../../domain/common/refusal';
import { type Consent, itemsOf, whyConsentIsNeeded } from '../../domain/environment/consent';
import { RunFault } from '../../domain/run/failure';

/** For a run that is asked for. */
export function refuseWithoutConsent(projectId: string, missing: Consent): void {
  if (itemsOf(missing).length === 0) return;
  throw new Refusal('forbidden', `${whyConsentIsNeeded(missing)}.`).withSteps(
    consentStep(projectId, missing),
  );
}

/** For a sandbox that is about to start. The step is stored with the failure, since only the file could give it again. */
export function failWithoutConsent(projectId: string, missing: Consent): void {
  if (itemsOf(missing).length === 0) return;
  const fault = new RunFault('consent_needed', whyConsentIsNeeded(missing));
  fault.failure.nextSteps = [consentStep(projectId, missing)];
  throw fault;
}

function consentStep(projectId: string, missing: Consent): NextStep {
  return { action: 'consent', projectId, ...missing };
}
