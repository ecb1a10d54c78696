// Which secrets may enter a sandbox. A run is checked when it is asked for, and again as each sandbox is prepared.
import { Refusal } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import { RunFault } from '../../domain/run/failure';
import type { StoredRun } from '../../domain/run/stored';
import { whyKeptOut } from '../../domain/secret/secret';
import { secretsWantedBy } from '../../domain/secret/wanted';
import type { Db } from '../../store/database';
import { loadProfiles } from '../../store/profiles';
import { loadFirstAttempt, loadRoot, type NewRun } from '../../store/runs';
import { selectKeptOutSecrets } from '../../store/secrets';

/** A run is checked when it is asked for, and again as each of its sandboxes is prepared. */
export async function refuseKeptOutSecrets(
  db: Db,
  scope: Scope,
  run: Pick<NewRun, 'spec' | 'reusedFromRunId' | 'replayPath'>,
): Promise<void> {
  // A run that reuses earlier work may never come to the step that wants the secret.
  if (run.reusedFromRunId ?? run.replayPath?.length) return;
  const wanted = secretsWantedBy(run.spec, await loadProfiles(db, scope));
  if (wanted.length === 0) return;

  const keptOut = await selectKeptOutSecrets(db, scope, new Date());
  for (const { secret: name, use, step } of wanted) {
    const secret = keptOut.find((each) => each.name === name);
    if (!secret) continue;
    const { cause, nextStep } = whyKeptOut(secret);
    throw new Refusal('forbidden', `${cause}, and ${step} wants it ${use}. ${nextStep}`).withSteps({
      action: 'allow_secret',
      name,
    });
  }
}

export async function checkMayEnterSandbox(db: Db, run: StoredRun, names: string[]): Promise<void> {
  if (names.length === 0) return;
  const { createdAt } = await loadFirstAttempt(db, await loadRoot(db, run));
  const keptOut = await selectKeptOutSecrets(db, run, new Date(createdAt));
  const secret = keptOut.find(({ name }) => names.includes(name));
  if (!secret) return;
  const { cause, nextStep } = whyKeptOut(secret);
  throw new RunFault('secret_not_allowed', `${cause}, and "${run.title}" wants it`, nextStep);
}
