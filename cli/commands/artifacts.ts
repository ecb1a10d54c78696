import { createHash } from 'node:crypto';
import {
  createReadStream,
  createWriteStream,
  existsSync,
  mkdirSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import picomatch from 'picomatch';
import type { RuntreeClient } from '../../client';
import { type Artifact, type ArtifactList, isArtifactName } from '../../domain/artifact/artifact';
import { counted, formatBytes } from '../../domain/common/text';
import { coversAllWork, type Run } from '../../domain/run/run';
import type { RunTree } from '../../domain/run/tree';
import { type Columns, renderList } from '../listing';
import { findRun } from '../lookup';
import { printable } from '../output';
import { shortId } from '../render';
import { openSession, type Program } from '../session';

/** `path` is where it is saved, below the folder. */
type Item = Artifact & Pick<ArtifactList, 'runId' | 'source'> & { path: string };

const COLUMNS: Columns<Item> = {
  NAME: ({ path }) => printable(path),
  SIZE: ({ size }) => formatBytes(size),
  FROM: ({ source }) => source,
};

export function addArtifactCommand(program: Program): void {
  program
    .command('artifacts')
    .description("Download a run's artifacts. A workflow's are put in a folder for each step")
    .argument('<run>')
    .argument('[names...]', 'only these; a name may be a glob, such as "**/*.png"')
    .option('-o, --out <folder>', 'where to save them (default: artifacts-<run>)')
    .option('--list', 'only list them')
    .action(async (id, names, { out: chosen, list }) => {
      const { client, out } = openSession(program);
      const run = await findRun(client, id);
      const { items: all, notices } = await gather(client, run);
      const items = names.length > 0 ? select(all, names) : all;
      for (const notice of notices) out.warn(notice);
      if (items.length === 0) {
        const none = run.finishedAt
          ? 'left no artifacts'
          : 'has no artifacts yet. They are kept as a sandbox ends';
        return out.result({ items, notices }, () => `Run ${shortId(run)} ${none}.`);
      }
      if (list) return out.result({ items, notices }, (paint) => renderList(items, COLUMNS, paint));

      const folder = chosen ?? `artifacts-${shortId(run)}`;
      const isOwnFolder = mkdirSync(folder, { recursive: true }) && !chosen;
      // So that the next run from this checkout does not upload them. A coverage report brings such a file itself.
      if (isOwnFolder && !all.some(({ path }) => path === '.gitignore')) {
        writeFileSync(join(folder, '.gitignore'), '*\n');
      }
      for (const item of await missingIn(folder, items)) await save(client, item, join(folder, item.path));
      out.result(
        { folder, items, notices },
        (paint) =>
          `${renderList(items, COLUMNS, paint)}\nSaved ${counted(items.length, 'artifact')} in ${folder}.`,
      );
    });
}

async function gather(client: RuntreeClient, run: Run): Promise<{ items: Item[]; notices: string[] }> {
  const items: Item[] = [];
  const notices: string[] = [];
  const tree = await client.tree(coversAllWork(run.kind) ? run.rootRunId : run.id);
  for await (const { id, prefix } of stepsOf(client, tree, '')) {
    const { before, source, ...list } = await client.call('GET /runs/:id/artifacts', id);
    const add = (from: Pick<ArtifactList, 'runId' | 'items'>, folder: string): number =>
      items.push(
        ...from.items.map((each) => ({ ...each, runId: from.runId, source, path: folder + each.name })),
      );
    add(list, prefix);
    if (before) add(before, `${prefix}on-the-old-code/`);
    notices.push(...list.notices.map((notice) => (prefix ? `${prefix.slice(0, -1)}: ${notice}` : notice)));
  }
  return { items, notices };
}

/** The runs that can have artifacts. A node's later attempts are numbered. */
async function* stepsOf(
  client: RuntreeClient,
  run: RunTree,
  prefix: string,
): AsyncGenerator<{ id: string; prefix: string }> {
  if (run.spec.type === 'sandbox' || run.spec.type === 'proof') {
    yield { id: run.id, prefix };
    return;
  }
  const { children } =
    run.kind === 'workflow' && run.reusedFromRunId ? await client.tree(run.reusedFromRunId) : run;
  for (const child of children) {
    yield* stepsOf(
      client,
      child,
      `${prefix}${child.nodeId ?? ''}${child.attempt > 1 ? `.${child.attempt}` : ''}/`,
    );
  }
}

function select(items: Item[], names: string[]): Item[] {
  const chosen = names.flatMap((name) => {
    const matches = picomatch(name, { dot: true });
    const found = items.filter((item) =>
      [item.path, item.name].some((each) => each === name || matches(each)),
    );
    if (found.length > 0) return found;
    throw new Error(`The run has no artifact ${name}. Add --list, without a name, to see those that it has.`);
  });
  return [...new Set(chosen)];
}

/** Refuses before anything is written, since the names are a sandbox's choice. */
async function missingIn(folder: string, items: Item[]): Promise<Item[]> {
  const missing: Item[] = [];
  for (const item of items) {
    const file = join(folder, item.path);
    if (!isArtifactName(item.path)) {
      throw new Error(`The artifact ${item.path} would be saved outside ${folder}.`);
    }
    if (!existsSync(file)) missing.push(item);
    else if ((await hashOf(file).catch(() => undefined)) !== item.sha256) {
      throw new Error(
        `${file} exists, and differs from the artifact. Move it, or name another folder with --out.`,
      );
    }
  }
  return missing;
}

async function save(client: RuntreeClient, { runId, name, sha256 }: Item, file: string): Promise<void> {
  const draft = join(dirname(file), `.runtree-${process.pid}.part`);
  mkdirSync(dirname(file), { recursive: true });
  try {
    const { body } = await client.send('GET /runs/:id/artifacts/:name', runId, name);
    await pipeline(body ?? [], createWriteStream(draft));
    if ((await hashOf(draft)) !== sha256) {
      throw new Error(`${name} changed while it was downloaded. Try again.`);
    }
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}

async function hashOf(file: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(file), hash);
  return hash.digest('hex');
}
