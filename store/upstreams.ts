import type { Upstream } from '../domain/run/upstream';
import type { Database, Db } from './database';
import { pinOrigin } from './run-state';

export interface Beginning {
  origin: string;
  upstream: Upstream;
}

export async function findUpstream(db: Db, rootRunId: string): Promise<Upstream | undefined> {
  const row = await db.upstream.findUnique({ where: { runId: rootRunId } });
  return row?.refs as Upstream | undefined;
}

/** A node that begins on a newer commit than its root did sees the base branch there, unless its work is for another branch. */
export async function findUpstreamAt(
  db: Db,
  rootRunId: string,
  origin: string,
): Promise<Upstream | undefined> {
  const [row] = await db.$queryRaw<{ refs: Upstream; hasMoved: boolean }[]>`
    SELECT refs, origin_commit <> ${origin} AS "hasMoved"
    FROM upstreams JOIN runs ON id = run_id WHERE run_id = ${rootRunId}::uuid`;
  const base = row?.refs.staysOffBase ? null : row?.refs.base;
  return row?.hasMoved && base ? { ...row.refs, base: { ...base, commit: origin } } : row?.refs;
}

/** The first record wins, with both of its parts. */
export function pinBeginning(
  db: Database,
  rootRunId: string,
  { origin, upstream }: Beginning,
): Promise<Beginning> {
  return db.$transaction(async (tx) => {
    const isFirst = await tx.$executeRaw`
      INSERT INTO upstreams VALUES (${rootRunId}::uuid, ${JSON.stringify(upstream)}::jsonb) ON CONFLICT DO NOTHING`;
    return {
      origin: await pinOrigin(tx, rootRunId, origin),
      upstream: isFirst ? upstream : ((await findUpstream(tx, rootRunId)) ?? upstream),
    };
  });
}
