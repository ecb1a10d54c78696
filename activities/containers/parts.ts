// A part is a volume that is filled once, and that sandboxes then share and can only read.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type Docker from 'dockerode';
import { awakeTimeout } from '../../domain/common/awake-time';
import type { Settings } from '../../server/settings';
import type { Db } from '../../store/database';
import { deletePart, insertPart, renewPart, selectParts } from '../../store/parts';
import { CONFLICT, type Engine, ignore, labels, NOT_FOUND, resourceName } from './engine';
import { volume } from './hardening';
import { Filler } from './part-filler';

export const PART_LABEL = 'runtree.part';
export const FILL_LIMIT_SECONDS = 3600;

export interface PartContext {
  db: Db;
  engine: Engine;
  settings: Pick<Settings, 'engine' | 'keep'>;
}

export interface Part {
  /** Says all that decides its content, from the general to the particular: `toolchain/node/18.20.4`. */
  key: string;
  /** Where it is mounted. */
  target: string;
  /** How long it stays after its last use. RUNTREE_KEEP_IMAGES by default. */
  keepSeconds?: number;
  /** Mounts it also in the container that saves a dead runner's work. */
  inCollector?: boolean;
  /** Called only if the engine lacks the part. If it throws, nothing is kept. */
  fill(filler: Filler): Promise<void>;
}

export interface ReadyPart extends Pick<Part, 'key' | 'target' | 'inCollector'> {
  volume: string;
}

/** By key, which is enough, since a process serves one engine. None of them rejects. */
const underWay = new Map<string, Promise<unknown>>();

/** A caller that finds a fill under way in this process waits for it, and fills the part itself if that one fails. */
export async function ensurePart(context: PartContext, part: Part, signal: AbortSignal): Promise<ReadyPart> {
  while (underWay.has(part.key)) {
    signal.throwIfAborted();
    await Promise.race([underWay.get(part.key), once(signal, 'abort')]);
  }
  const ensuring = (async () => (await findPart(context, part)) ?? fillPart(context, part, signal))();
  const forget = (): boolean => underWay.delete(part.key);
  underWay.set(part.key, ensuring.then(forget, forget));
  return ensuring;
}

/** The part, if the engine has it. This counts as a use. */
export async function findPart(
  context: PartContext,
  part: Omit<Part, 'fill'>,
): Promise<ReadyPart | undefined> {
  const { db, engine, settings } = context;
  const name = await renewPart(db, settings.engine, part.key, keepSecondsOf(context, part));
  if (!name) return undefined;
  if (await isFilled(engine, name)) return ready(part, name);
  await deletePart(db, settings.engine, name);
  return undefined;
}

/** The keys of the engine's parts that begin so. `findPart` tells whether one is still there. */
export async function partKeys({ db, settings }: PartContext, prefix: string): Promise<string[]> {
  return (await selectParts(db, settings.engine, prefix)).map(({ key }) => key);
}

/** Docker makes an empty volume for a mount of one that has been removed. That one lacks the label. */
export async function isFilled({ docker }: Engine, name: string): Promise<boolean> {
  const found = await docker.getVolume(name).inspect().catch(ignore(NOT_FOUND));
  return PART_LABEL in { ...found?.Labels };
}

export function partMount(engine: Engine, part: Omit<ReadyPart, 'key'>): Docker.MountSettings {
  return volume(part.volume, part.target, 'read', labels(engine));
}

/** Each fill has a volume of its own, so that no sandbox can mount one that is half full. */
async function fillPart(context: PartContext, part: Part, signal: AbortSignal): Promise<ReadyPart> {
  const { db, engine, settings } = context;
  const { key, target } = part;
  const name = resourceName(engine, `part-${randomBytes(8).toString('hex')}`);
  const discard = (): Promise<unknown> =>
    engine.docker.getVolume(name).remove().catch(ignore(NOT_FOUND, CONFLICT));

  await engine.docker.createVolume({ Name: name, Labels: { ...labels(engine), [PART_LABEL]: key } });
  try {
    const limited = AbortSignal.any([signal, awakeTimeout(FILL_LIMIT_SECONDS * 1000)]);
    await using filler = await Filler.open(engine, { volume: name, target }, limited);
    await part.fill(filler);
    await filler.flush();
    if (!(await isFilled(engine, name))) throw new Error(`The volume of ${key} was removed as it was filled`);
  } catch (error) {
    // What an engine that is down keeps is left to the sweep.
    await discard().catch(() => undefined);
    throw error;
  }
  const first = await insertPart(db, settings.engine, { key, volume: name }, keepSecondsOf(context, part));
  if (first !== name) await discard();
  return ready(part, first);
}

/** At least until the run that asked for it has its container, whose other parts may take long to fill. */
function keepSecondsOf({ settings }: PartContext, { keepSeconds }: Pick<Part, 'keepSeconds'>): number {
  return Math.max(keepSeconds ?? settings.keep.images, FILL_LIMIT_SECONDS);
}

function ready({ key, target, inCollector }: Omit<Part, 'fill'>, name: string): ReadyPart {
  return { key, target, inCollector, volume: name };
}
