// `runtree parts`, which works on the engine and the database themselves, as a worker does.
import {
  CONFLICT,
  connectDocker,
  dockerAnswers,
  ignore,
  NOT_FOUND,
} from '../../activities/containers/engine';
import { CORE_IMAGE, DEFAULT_IMAGE } from '../../activities/containers/image';
import { ensureImage } from '../../activities/containers/image-supply';
import { isFilled, type ReadyPart } from '../../activities/containers/parts';
import { ensureBrowser } from '../../activities/tools/browser';
import { type ToolContext, Unavailable } from '../../activities/tools/fetching';
import { ensureRunner } from '../../activities/tools/own-image';
import { ensureToolchain } from '../../activities/tools/toolchains';
import { counted } from '../../domain/common/text';
import { rangeOf, Tool } from '../../domain/sandbox/tool-versions';
import { readStackRecord } from '../../server/home';
import type { Settings } from '../../server/settings';
import { databaseAnswers } from '../../store/database';
import { deletePart, keepPartForGood, selectParts, type StoredPart } from '../../store/parts';
import { readInstallId } from '../../store/workspaces';
import type { Output } from '../output';
import { table } from '../render';
import { hasPrivateEngine } from './docker';
import { FETCHED_KEY, loadPartFile, partFilesIn, savePartFile } from './part-files';
import { withDatabase } from './servers';

const NOT_RUNNING = 'Runtree is not running here. Start it with `runtree up`, or set DATABASE_URL.';

export async function listParts(settings: Settings, out: Output): Promise<void> {
  const parts = (await onEngine(settings, out, fetchedParts)).map(({ key, expiresAt }) => ({
    key,
    expiresAt,
  }));
  const rows = parts.map(({ key, expiresAt }) => [key, expiresAt?.toISOString().slice(0, 10) ?? 'removed']);
  out.result({ parts }, () =>
    parts.length > 0
      ? table([['PART', 'KEPT UNTIL'], ...rows])
      : 'No parts yet. A run fetches those that it needs.',
  );
}

export async function fetchParts(settings: Settings, names: string[], out: Output): Promise<void> {
  // Every name is checked before the first download.
  const fetchers = names.map(fetcherOf);
  const keys = await onEngine(settings, out, async (context) => {
    for (const tag of [DEFAULT_IMAGE, CORE_IMAGE]) await ensureImage(context, tag, context.progress);
    const fetched = [];
    for (const fetch of fetchers) fetched.push(await keep(context, await fetch(context)));
    return fetched;
  });
  out.result({ fetched: keys }, () => `The engine has ${keys.join(', ')}.`);
}

export async function saveParts(settings: Settings, folder: string, out: Output): Promise<void> {
  const files = await onEngine(settings, out, async (context) => {
    const saved = [];
    for (const part of await fetchedParts(context)) saved.push(await savePartFile(context, part, folder));
    return saved;
  });
  if (files.length === 0) throw new Error('The engine has no parts. Get them with `runtree parts fetch`.');
  out.result({ files }, () => `Saved ${counted(files.length, 'part')} in ${folder}.`);
}

export async function loadParts(settings: Settings, folder: string, out: Output): Promise<void> {
  const keys = await onEngine(settings, out, async (context) => {
    const files = await partFilesIn(context, folder);
    for (const tag of [DEFAULT_IMAGE, CORE_IMAGE]) await ensureImage(context, tag, context.progress);
    const loaded = [];
    for (const file of files) loaded.push(await keep(context, await loadPartFile(context, file)));
    return loaded;
  });
  out.result({ loaded: keys }, () => `The engine has ${keys.join(', ')}.`);
}

export async function removeParts(settings: Settings, name: string, out: Output): Promise<void> {
  const keys = await onEngine(settings, out, async (context) => {
    const parts = (await fetchedParts(context)).filter(({ key }) => `${key}/`.startsWith(`${name}/`));
    for (const { volume } of parts) {
      await deletePart(context.db, settings.engine, volume);
      // One that a sandbox mounts is left to the sweep.
      await context.engine.docker.getVolume(volume).remove().catch(ignore(CONFLICT, NOT_FOUND));
    }
    return parts.map(({ key }) => key);
  });
  if (keys.length === 0) throw new Error(`The engine has no part ${name}. \`runtree parts\` lists them.`);
  out.result({ removed: keys }, () => `Removed ${keys.join(', ')}.`);
}

function fetcherOf(name: string): (context: ToolContext) => Promise<ReadyPart> {
  const fetch =
    name === 'browser' ? ensureBrowser : name === 'runner' ? ensureRunner : toolchainFetcher(name);
  return (context) =>
    fetch(context).catch((error: unknown) => {
      throw error instanceof Unavailable
        ? new Error(`${name} could not be fetched: ${error.message}.`)
        : error;
    });
}

function toolchainFetcher(name: string): (context: ToolContext) => Promise<ReadyPart> {
  const [toolName, version] = name.split('@');
  const tool = Tool.safeParse(toolName).data;
  const range = tool && version && rangeOf(version, tool);
  if (!tool || !range) {
    throw new Error(
      `${name} names no part. Write browser, runner, or one of ${Tool.options.join(', ')} with a version, as in node@20.`,
    );
  }
  return async (context) => {
    const { part, obstacle } = await ensureToolchain(context, tool, range);
    if (!part || obstacle) throw new Unavailable(obstacle ?? 'conda-forge has no such toolchain');
    return part;
  };
}

async function keep({ db, settings }: ToolContext, { key }: ReadyPart): Promise<string> {
  await keepPartForGood(db, settings.engine, key);
  return key;
}

async function fetchedParts({ db, engine, settings }: ToolContext): Promise<StoredPart[]> {
  const parts = [];
  for (const part of await selectParts(db, settings.engine)) {
    if (FETCHED_KEY.test(part.key) && (await isFilled(engine, part.volume))) parts.push(part);
  }
  return parts;
}

async function onEngine<Result>(
  settings: Settings,
  out: Output,
  use: (context: ToolContext) => Promise<Result>,
): Promise<Result> {
  const record = readStackRecord(settings.home);
  const url = settings.databaseUrl ?? record.databaseUrl;
  if (!url) throw new Error(NOT_RUNNING);
  return withDatabase(url, async (db) => {
    if (!(await databaseAnswers(db))) throw new Error(NOT_RUNNING);
    const docker = connectDocker(settings.dockerHost ?? record.dockerHost);
    if (!(await dockerAnswers(docker))) {
      throw new Error('No Docker engine answers. Start it, or correct DOCKER_HOST.');
    }
    return use({
      db,
      engine: { docker, installId: await readInstallId(db) },
      settings: { ...settings, pullsImages: settings.pullsImages && !hasPrivateEngine(settings) },
      progress: (line) => out.note(line),
      signal: new AbortController().signal,
    });
  });
}
