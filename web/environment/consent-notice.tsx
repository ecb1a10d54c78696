import type { ReactNode } from 'react';
import { type Consent, itemsOf, whyConsentIsNeeded } from '../../domain/environment/consent';
import { StepButtons } from '../next-steps/step-buttons';
import { Notice } from '../ui/notice';

export function ConsentNotice({ projectId, missing }: { projectId: string; missing: Consent }): ReactNode {
  if (itemsOf(missing).length === 0) return null;
  return (
    <Notice tone="waiting">
      {whyConsentIsNeeded(missing)}.
      <StepButtons steps={[{ action: 'consent', projectId, ...missing }]} />
    </Notice>
  );
}
