// A backup is a tar archive of a manifest and of Postgres's own dump, so it can be opened without Runtree too.
import { randomBytes, scryptSync } from 'node:crypto';
import { createReadStream, createWriteStream, statSync } from 'node:fs';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { extract, pack } from 'tar-stream';
import { z } from 'zod';
import { messageOf } from '../../domain/common/text';
import { seal, unseal } from '../../store/sealing';

const MANIFEST = 'manifest.json';
const DUMP = 'database.dump';
const SCRYPT = { N: 2 ** 17, maxmem: 2 ** 28 };

const Keys = z.object({ secretsKey: z.string(), token: z.string().optional() });
export type Keys = z.infer<typeof Keys>;

const Manifest = z.object({
  format: z.literal(1),
  version: z.string(),
  createdAt: z.string(),
  migrations: z.array(z.string()),
  keys: z.union([Keys, z.object({ salt: z.base64(), sealed: z.base64() })]),
});
export type Manifest = z.infer<typeof Manifest>;

export async function writeBackup(file: string, manifest: Manifest, dumpFile: string): Promise<void> {
  const archive = pack();
  const writing = pipeline(archive, createWriteStream(file, { mode: 0o600, flush: true }));
  archive.entry({ name: MANIFEST, mode: 0o600 }, JSON.stringify(manifest, null, 2));
  const dump = archive.entry({ name: DUMP, mode: 0o600, size: statSync(dumpFile).size });
  await Promise.all([writing, pipeline(createReadStream(dumpFile), dump).then(() => archive.finalize())]);
}

/** Writes the dump to `dumpFile`. */
export async function readBackup(file: string, dumpFile: string): Promise<Manifest> {
  const archive = extract();
  let manifest: unknown;
  const unpack = async (): Promise<void> => {
    for await (const entry of archive) {
      if (entry.header.name === MANIFEST) manifest = await json(entry);
      else if (entry.header.name === DUMP) {
        await pipeline(entry, createWriteStream(dumpFile, { mode: 0o600 }));
      } else entry.resume();
    }
  };
  await Promise.all([pipeline(createReadStream(file), archive), unpack()]).catch((error: unknown) => {
    throw new Error(`${file} cannot be read as a backup: ${messageOf(error)}`, { cause: error });
  });
  const { data } = Manifest.safeParse(manifest);
  if (!data) throw new Error(`${file} is not a backup of this or an earlier Runtree.`);
  return data;
}

export function lockKeys(keys: Keys, passphrase: string | undefined): Manifest['keys'] {
  if (!passphrase) return keys;
  const salt = randomBytes(16);
  const sealed = seal(keyFrom(passphrase, salt), ['backup'], Buffer.from(JSON.stringify(keys)));
  return { salt: salt.toString('base64'), sealed: sealed.toString('base64') };
}

export function unlockKeys({ keys }: Manifest, passphrase: string | undefined): Keys {
  if (!('sealed' in keys)) return keys;
  if (!passphrase) throw new Error('The backup has a passphrase. Give it in RUNTREE_BACKUP_PASSPHRASE.');
  const key = keyFrom(passphrase, Buffer.from(keys.salt, 'base64'));
  const opened = unseal(key, ['backup'], Buffer.from(keys.sealed, 'base64'));
  if (!opened) throw new Error("RUNTREE_BACKUP_PASSPHRASE is not the backup's passphrase.");
  return Keys.parse(JSON.parse(opened.toString()));
}

function keyFrom(passphrase: string, salt: Buffer): Buffer {
  return scryptSync(passphrase.trim().normalize(), salt, 32, SCRYPT);
}
