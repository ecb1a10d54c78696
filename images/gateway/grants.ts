// The worker writes grants and revocations through the Docker API. Claims are the gateway's own.
import { hash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Grant } from '../../domain/network/gateway';
import { ALLOWANCES, CLAIMS, GRANTS, JOURNALS, REVOCATIONS, SEALS } from '../layout';
import { replaceFile } from './replace-file';

/** Far longer than any worker stays frozen. */
const REMEMBER_REVOCATIONS_MS = 30 * 24 * 3600_000;

export interface GrantedRun {
  runId: string;
  grant: Grant;
}

export function findGrant(token: string): GrantedRun | undefined {
  const runId = /^runtree_([0-9a-f-]{36})_/.exec(token)?.[1];
  // A revocation outranks a grant, even one that a stale worker writes after it.
  if (!runId || isRevoked(runId) || !existsSync(join(GRANTS, runId))) return undefined;
  const grant = JSON.parse(readFileSync(join(GRANTS, runId), 'utf8')) as Grant;
  return grant.tokenHash === hash('sha256', token) ? { runId, grant } : undefined;
}

export function isRevoked(runId: string): boolean {
  return existsSync(join(REVOCATIONS, runId));
}

/** True only for the run's first claimant, however often that one asks. */
export function claim(runId: string, claimant: string): boolean {
  const file = join(CLAIMS, runId);
  if (!existsSync(file)) replaceFile(file, claimant, { flush: true });
  return readFileSync(file, 'utf8') === claimant;
}

export function forgetEndedRuns(): void {
  for (const folder of [GRANTS, CLAIMS, ALLOWANCES, JOURNALS, SEALS]) {
    for (const file of readdirSync(folder)) {
      const runId = file.replace(/\..*/, '');
      if (isRevoked(runId)) rmSync(join(folder, file), { force: true });
    }
  }
  for (const runId of readdirSync(REVOCATIONS)) {
    const file = join(REVOCATIONS, runId);
    const revokedAt = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - revokedAt > REMEMBER_REVOCATIONS_MS) rmSync(file);
  }
}
