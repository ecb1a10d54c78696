// The rows of one item of a batch: its visits, and what people chose for it.
import { asNode, type NodeRun } from '../domain/run/stored';
import type { Db } from './database';
import { loadRuns } from './runs';

/** In order of creation. */
export async function loadItemRows(db: Db, batchId: string, key: string): Promise<NodeRun[]> {
  return (await loadRuns(db, { parentRunId: batchId, nodeId: key })).map(asNode);
}
