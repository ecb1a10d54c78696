// A part as a file: its volume as a compressed tar archive, named after its key and its engine's processor.
import {
  createReadStream,
  createWriteStream,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { removeContainer } from '../../activities/containers/engine';
import { createOneOff } from '../../activities/containers/one-off';
import type { Filler } from '../../activities/containers/part-filler';
import { ensurePart, type ReadyPart } from '../../activities/containers/parts';
import type { ToolContext } from '../../activities/tools/fetching';
import { messageOf } from '../../domain/common/text';
import type { StoredPart } from '../../store/parts';

/** The parts that come from a registry. The others are made on the engine, and some hold a project's code. */
export const FETCHED_KEY = /^(toolchain|browser|runner)\/[\w./]+$/;

const FILE_NAME = /^(.+)\.(\w+)\.tar\.gz$/;
const TARGET = '/part';

interface PartFile {
  key: string;
  path: string;
}

export async function savePartFile(
  { engine, progress }: ToolContext,
  part: StoredPart,
  folder: string,
): Promise<string> {
  await progress(`Saving ${part.key}`);
  mkdirSync(folder, { recursive: true });
  const { Arch } = await engine.docker.version();
  const path = join(folder, `${part.key.replaceAll('/', '-')}.${Arch}.tar.gz`);
  // Under another name first, so that half of a part is never taken for one.
  const draft = `${path}.partial`;
  const container = await createOneOff(engine, { command: ['true'], reads: [{ ...part, target: TARGET }] });
  try {
    const archive = await container.getArchive({ path: `${TARGET}/.` });
    await pipeline(archive, createGzip({ level: 1 }), createWriteStream(draft));
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
    await removeContainer(container);
  }
  return path;
}

export async function partFilesIn({ engine }: ToolContext, folder: string): Promise<PartFile[]> {
  const { Arch } = await engine.docker.version();
  const files = (existsSync(folder) ? readdirSync(folder) : []).flatMap((name) => {
    const [, dashed = '', arch] = FILE_NAME.exec(name) ?? [];
    const key = dashed.replaceAll('-', '/');
    return FETCHED_KEY.test(key) && arch === Arch ? [{ key, path: join(folder, name) }] : [];
  });
  if (files.length > 0) return files;
  throw new Error(
    `${folder} holds no part for ${Arch}. Fill it with \`runtree parts save\` on such a machine.`,
  );
}

export async function loadPartFile(context: ToolContext, { key, path }: PartFile): Promise<ReadyPart> {
  const fill = async (filler: Filler): Promise<void> => {
    await context.progress(`Loading ${key}`);
    // Docker stops at the archive's last file, before the checksum.
    const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
    await pipeline(createReadStream(path), createGunzip(), nowhere).catch((error: unknown) => {
      throw new Error(`${path} cannot be read: ${messageOf(error)}. Copy it again.`);
    });
    await filler.unpack(createReadStream(path));
  };
  return ensurePart(context, { key, target: TARGET, fill }, context.signal);
}
