// Keeps the results of setups, encrypted, where no sandbox can reach them. A run's access is sealed before its agent starts.
import {
  createWriteStream,
  existsSync,
  readdirSync,
  renameSync,
  statfsSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { rm } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { finished, pipeline } from 'node:stream/promises';
import type { SetupCacheGrant } from '../../domain/network/gateway';
import { messageOf } from '../../domain/common/text';
import { isShort, reserveOf, spaceOf } from '../../domain/sandbox/disk-space';
import { SEALS, SETUP_ROUTES, SETUPS } from '../layout';
import { encrypt, readDecrypted } from './encrypted-file';
import type { GrantedRun } from './grants';
import { upTo } from './up-to';

/** Results expire, so that a setup that installs the newest versions does not keep old ones for ever. */
const MAX_AGE_MS = 7 * 24 * 3600_000;
const SEALED = 'This run has no access to the setup cache, or no longer.';

/** The keys of the results that are being stored. */
const arriving = new Set<string>();

export function serveSetups(
  { runId, grant }: GrantedRun,
  request: IncomingMessage,
  response: ServerResponse,
): void {
  const seal = join(SEALS, runId);
  const access = (): SetupCacheGrant => {
    if (!grant.setupCache || existsSync(seal)) throw new Error(SEALED);
    return grant.setupCache;
  };
  const kept = (): string[] =>
    access().keys.filter((key) => access().cipherKey && existsSync(join(SETUPS, key)));

  const serve = async (): Promise<void> => {
    switch (request.url) {
      case SETUP_ROUTES.list:
        return void response.end(JSON.stringify(kept()));
      case SETUP_ROUTES.fetch:
        return send(
          kept().find((key) => key === request.headers['x-key']),
          cipherKeyOf(access()),
          response,
        );
      case SETUP_ROUTES.keep:
        await keep(access, request);
        return void response.writeHead(204).end();
      default:
        writeFileSync(seal, '', { flush: true });
        response.end('true');
    }
  };
  serve().catch(async (error: unknown) => {
    // The runner reads no answer before it has sent everything.
    await finished(request.resume()).catch(() => undefined);
    if (response.headersSent) response.destroy();
    else response.writeHead(409).end(messageOf(error));
  });
}

function cipherKeyOf({ cipherKey }: SetupCacheGrant): Buffer {
  if (!cipherKey) throw new Error(SEALED);
  return Buffer.from(cipherKey, 'hex');
}

async function send(key: string | undefined, cipherKey: Buffer, response: ServerResponse): Promise<void> {
  if (!key) throw new Error('No such result is kept.');
  const file = join(SETUPS, key);
  utimesSync(file, new Date(), statSync(file).mtime);
  await pipeline(readDecrypted(cipherKey, file), response);
}

async function keep(access: () => SetupCacheGrant, request: IncomingMessage): Promise<void> {
  const { keys, maxBytes } = access();
  const [key] = keys;
  // Parallel branches miss the cache together, and would all store the same result.
  if (arriving.has(key)) throw new Error('another run is storing the same result.');
  arriving.add(key);
  // The worker removes files whose keys are outdated, so the draft's name must begin with its key.
  const draft = join(SETUPS, `${key}.draft`);
  try {
    const space = spaceOf(statfsSync(SETUPS));
    const room = Math.min(maxBytes, Math.max(space.freeBytes - reserveOf(space).bytes, 0) / 2);
    await pipeline(
      encrypt(cipherKeyOf(access()), upTo(room, request)),
      createWriteStream(draft, { flush: true }),
    );
    // Throws if the run was sealed during the upload.
    access();
    renameSync(draft, join(SETUPS, key));
  } finally {
    await rm(draft, { force: true }).finally(() => arriving.delete(key));
  }
  await forgetSetups(maxBytes);
}

/** Removes the results that are too old, and those used least lately until the rest fit in `room` bytes. */
export async function forgetSetups(room = Infinity): Promise<void> {
  if (isShort(spaceOf(statfsSync(SETUPS)))) room = 0;
  const results = readdirSync(SETUPS)
    .flatMap((name) => {
      const stats = statSync(join(SETUPS, name), { throwIfNoEntry: false });
      return stats ? { name, stats } : [];
    })
    .sort((one, other) => other.stats.atimeMs - one.stats.atimeMs);
  for (const { name, stats } of results) {
    if (Date.now() - stats.mtimeMs < MAX_AGE_MS && stats.size <= room) room -= stats.size;
    else await rm(join(SETUPS, name), { force: true });
  }
}
