import { isPlainlyPrivate, PRIVATE_ADDRESS } from '../../domain/channel/reach';
import { pick } from '../../domain/common/pick';
import { forbidden, invalid, Refusal } from '../../domain/common/refusal';
import type { Actor, Scope } from '../../domain/common/shapes';
import { destinationOf } from '../../domain/network/hosts';
import { type Caller, requireInstallAdmin } from '../../domain/people/session';
import {
  type Collector,
  type CollectorInput,
  type CollectorOrNone,
  type CollectorTest,
  linkToTrace,
  type RunTrace,
  tracesEndpoint,
} from '../../domain/trace/collector';
import { idsOfRun } from '../../domain/trace/span';
import { readOtelSettings } from '../../server/otel-settings';
import {
  type CollectorFields,
  type CollectorOwner,
  deleteCollector,
  findCollector,
  selectCollectorsFor,
  type StoredCollector,
  unsealAccess,
  upsertCollector,
} from '../../store/collectors';
import { type Db, iso, lockName } from '../../store/database';
import { readRun } from '../../store/runs';
import { countUnsentRuns } from '../../store/unsent-runs';
import type { Services } from '../services';
import { sendTestSpan } from './send';

export async function getCollector({ db }: Services, owner: CollectorOwner): Promise<CollectorOrNone> {
  const collector = await findCollector(db, owner);
  return { collector: collector && (await shown(db, collector)) };
}

export function setCollector(
  { db, secretsKey }: Services,
  actor: Actor,
  organisationId: string,
  input: CollectorInput,
): Promise<Collector> {
  return db.$transaction(async (tx) => {
    await lockName(tx, `collector:${organisationId}`);
    const before = await findCollector(tx, organisationId);
    const endpoint = tracesEndpoint(input.endpoint);

    const mayReachPrivate = endpoint === before?.endpoint ? before.mayReachPrivate : actor.isInstallAdmin;
    if (!mayReachPrivate && isPlainlyPrivate(destinationOf(endpoint)?.host ?? '')) {
      throw forbidden('endpoint', PRIVATE_ADDRESS);
    }
    const saved = await upsertCollector(tx, secretsKey, organisationId, {
      endpoint,
      mayReachPrivate,
      traceUrl: input.traceUrl === undefined ? (before?.traceUrl ?? null) : input.traceUrl,
      access: { headers: input.headers ?? keptHeaders(secretsKey, before, endpoint) },
    });
    return shown(tx, saved);
  });
}

function keptHeaders(key: Buffer, before: StoredCollector | null, endpoint: string): Record<string, string> {
  if (!before?.endpoint || before.headerNames.length === 0) return {};
  if (new URL(before.endpoint).origin !== new URL(endpoint).origin) {
    throw invalid('headers', 'must be given again, since the server that gets them has changed');
  }
  const access = unsealAccess(key, before);
  if (!access) {
    throw invalid('headers', "must be given again, since they do not open with this install's key");
  }
  return access.headers;
}

export async function removeCollector({ db }: Services, organisationId: string): Promise<void> {
  if (!(await deleteCollector(db, organisationId))) throw noCollector(organisationId);
}

export async function testCollector(services: Services, owner: CollectorOwner): Promise<CollectorTest> {
  const collector = await findCollector(services.db, owner);
  if (!collector) throw noCollector(owner);
  return sendTestSpan(services, collector);
}

/** The owner of the install's collector, for the one person who may see it. */
export function theInstall(caller: Caller): CollectorOwner {
  requireInstallAdmin(caller);
  return null;
}

/** The API stores what its variables say, so that a run's end can queue its spans, and all workers send them alike. */
export async function storeInstallCollector(
  services: Services,
  environment: NodeJS.ProcessEnv,
): Promise<void> {
  const { db, secretsKey, log } = services;
  const fields = installFields(environment);
  if (!fields) {
    await deleteCollector(db, null);
    return;
  }
  if (fields.lastError) log.error({ error: fields.lastError }, 'Traces wait until the variables are mended');
  await db.$transaction((tx) => upsertCollector(tx, secretsKey, null, fields));
}

/** The variables may be meant for other programs too, so a fault in them does not keep the API from starting. */
function installFields(environment: NodeJS.ProcessEnv): CollectorFields | undefined {
  try {
    const settings = readOtelSettings(environment);
    return settings && { ...settings, mayReachPrivate: true };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { endpoint: null, traceUrl: null, mayReachPrivate: true, lastError: error.message };
  }
}

export async function getRunTrace({ db }: Services, scope: Scope, runId: string): Promise<RunTrace> {
  const run = await readRun(db, scope, runId);
  const ids = idsOfRun(run);
  const collectors = (await selectCollectorsFor(db, scope)).filter(
    ({ createdAt }) => !run.finishedAt || createdAt <= new Date(run.finishedAt),
  );
  const traceUrl = collectors.find((collector) => collector.traceUrl)?.traceUrl;
  return { ...ids, isTraced: collectors.length > 0, url: linkToTrace(traceUrl, ids.traceId) };
}

async function shown(db: Db, collector: StoredCollector): Promise<Collector> {
  return {
    ...pick(collector, 'organisationId', 'endpoint', 'headerNames', 'traceUrl'),
    pendingRuns: await countUnsentRuns(db, collector.id),
    lastSentAt: iso(collector.lastSentAt),
    ...pick(collector, 'lastError', 'rejectedSpans', 'lastRejection'),
  };
}

function noCollector(owner: CollectorOwner): Refusal {
  return new Refusal('not_found', `The ${owner ? 'organisation' : 'install'} has no collector.`);
}
