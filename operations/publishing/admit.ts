import { type Inspection, listFindings, reasonNotToPush } from '../../domain/publishing/inspection';
import type { StoredRun } from '../../domain/run/stored';
import { wasApproved } from '../../domain/workflow/trail';
import type { Db } from '../../store/database';
import { tellRunAndRoot } from './notice';

/** Throws unless the run's commit may be pushed. The log lists each token that was found, and who passed it. */
export async function admitWork(
  db: Db,
  root: StoredRun,
  run: StoredRun,
  inspection: Inspection,
): Promise<void> {
  const consent = root.input.consent?.commit === run.commit ? root.input.consent : undefined;
  const passesFixtures = consent?.passesFixtures ?? false;

  if (inspection.findings.length > 0) {
    const heading = consent?.passesFixtures
      ? `${consent.by} has passed these as fixtures:`
      : 'These look like tokens or private keys:';
    const text = `${heading}\n${listFindings(inspection.findings)}`;
    await tellRunAndRoot(db, run, 'findings', text);
  }
  const isApproved = consent !== undefined || wasApproved(run.trail, run.commit);
  const objection = reasonNotToPush(inspection, { passesFixtures, isApproved });
  if (objection) throw objection;
}
