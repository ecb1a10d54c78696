import { createHash } from 'node:crypto';
import type { Readable } from 'node:stream';
import type { Artifact } from '../domain/artifact/artifact';
import type { TestCase } from '../domain/artifact/test-results';
import { type ByteRange, insertWithBlob, readBlob } from './blobs';
import type { Db } from './database';

const LISTED = { name: true, size: true, mediaType: true, sha256: true } as const;

/** The turn of a run that left a file. */
export interface Origin {
  runId: string;
  turn: number;
}

export interface NewArtifact extends Pick<Artifact, 'name' | 'mediaType'> {
  content: AsyncIterable<Buffer>;
  /** Of a report. Asked once the content has been read. */
  tests?: () => TestCase[] | undefined;
}

export async function insertArtifact(
  db: Db,
  { runId, turn }: Origin,
  { name, mediaType, content, tests }: NewArtifact,
): Promise<void> {
  await db.artifact.deleteMany({ where: { runId, name, turn: { lt: turn } } });
  const hash = createHash('sha256');
  async function* hashed(): AsyncGenerator<Buffer> {
    for await (const chunk of content) {
      hash.update(chunk);
      yield chunk;
    }
  }
  const rowOf = (size: number): Record<string, string | number> => {
    const report = tests?.();
    return {
      run_id: runId,
      name,
      turn,
      size,
      media_type: mediaType,
      sha256: hash.digest('hex'),
      ...(report && { tests: JSON.stringify(report) }),
    };
  };
  await insertWithBlob(db, 'artifacts', rowOf, hashed());
}

/** By name. A run that reuses another has none of its own. */
export function selectArtifacts(db: Db, runId: string): Promise<Artifact[]> {
  return db.artifact.findMany({ where: { runId }, select: LISTED, orderBy: { name: 'asc' } });
}

export function selectEarlierArtifacts(db: Db, { runId, turn }: Origin): Promise<Artifact[]> {
  return db.artifact.findMany({ where: { runId, turn: { lt: turn } }, select: LISTED });
}

export interface OpenArtifact extends Artifact {
  read: (range: ByteRange) => Readable;
}

export async function findArtifact(db: Db, runId: string, name: string): Promise<OpenArtifact | undefined> {
  const select = { ...LISTED, blobId: true };
  const row = await db.artifact.findUnique({ where: { runId_name: { runId, name } }, select });
  if (!row) return undefined;
  const { blobId, ...artifact } = row;
  return { ...artifact, read: (range) => readBlob(db, blobId, range) };
}

/** Null without a report. A report and its copy count once. */
export async function selectTests(db: Db, runId: string): Promise<TestCase[] | null> {
  const reports = await db.$queryRaw<{ tests: TestCase[] }[]>`
    SELECT tests FROM (
      SELECT DISTINCT ON (sha256) name, tests FROM artifacts
      WHERE run_id = ${runId}::uuid AND tests IS NOT NULL ORDER BY sha256, name
    ) AS reports ORDER BY name`;
  return reports.length > 0 ? reports.flatMap(({ tests }) => tests) : null;
}

export async function insertArtifactNotices(db: Db, origin: Origin, texts: string[]): Promise<void> {
  await db.artifactNotices.createMany({ data: { ...origin, texts }, skipDuplicates: true });
}

export async function selectArtifactNotices(db: Db, runId: string): Promise<string[]> {
  const rows = await db.artifactNotices.findMany({ where: { runId }, orderBy: { turn: 'asc' } });
  return [...new Set(rows.flatMap(({ texts }) => texts))];
}

/** Those of runs whose work has been removed, unless a run that is kept reuses such a run, or one above it. */
export async function removeUnusedArtifacts(tx: Db): Promise<void> {
  await tx.$executeRaw`
    WITH RECURSIVE reused (id) AS (
      SELECT reused_from_run_id FROM runs WHERE reused_from_run_id IS NOT NULL AND work_pruned_at IS NULL
      UNION
      SELECT next.id FROM reused, LATERAL (
        SELECT id FROM runs WHERE parent_run_id = reused.id
        UNION ALL
        SELECT reused_from_run_id FROM runs WHERE id = reused.id
      ) AS next WHERE next.id IS NOT NULL
    ), unused AS (
      SELECT id FROM runs
      WHERE id IN (SELECT run_id FROM artifacts UNION SELECT run_id FROM artifact_notices) AND work_pruned_at IS NOT NULL
      EXCEPT TABLE reused
    ), notices AS (
      DELETE FROM artifact_notices WHERE run_id IN (TABLE unused)
    )
    DELETE FROM artifacts WHERE run_id IN (TABLE unused)`;
}
