import type { FailureCode } from './failure';

const OUTAGES: FailureCode[] = [
  'repo_unreachable',
  'docker_unavailable',
  'engine_lost',
  'disk_full',
  'gateway_unavailable',
  'container_lost',
  'interrupted',
];

/** Whether the failure says nothing of the work or its settings, so that the same run may well succeed later. */
export function isOutage(code: FailureCode | undefined): boolean {
  return OUTAGES.some((outage) => outage === code);
}
