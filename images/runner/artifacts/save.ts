// Chooses the artifacts that fit a run's limits, and puts them where the worker fetches them.
import {
  copyFileSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import type { Job } from '../../../domain/sandbox/sandbox';
import { CHECKOUT } from '../../layout';
import {
  ARTIFACT_INDEX,
  type ArtifactIndex,
  ArtifactRoom,
  ARTIFACTS,
  KEPT_ARTIFACTS,
} from '../../saved-artifacts';
import { onDisk, readable } from '../git';
import { unlessItThrows } from '../unless-it-throws';
import { makeReadable } from '../work/stage';
import { findReports } from './find-reports';
import { filesBelow } from './walk';

const DRAFT = `${ARTIFACT_INDEX}.part`;

export async function saveArtifacts(job: Job): Promise<void> {
  for (const path of [ARTIFACT_INDEX, DRAFT, KEPT_ARTIFACTS]) rmSync(path, { recursive: true, force: true });
  if (unlessItThrows(() => readdirSync(ARTIFACTS))?.length !== 0) makeReadable(ARTIFACTS);
  const found = [
    ...[...filesBelow(ARTIFACTS)].map((path) => ({ name: readable(path), file: onDisk(ARTIFACTS, path) })),
    ...(await findReports(job)).map((path) => ({
      name: `checkout/${readable(path)}`,
      file: onDisk(CHECKOUT, path),
    })),
  ];
  writeFileSync(DRAFT, found.length > 0 ? JSON.stringify(keep(found)) : '');
  renameSync(DRAFT, ARTIFACT_INDEX);
}

/** Where not all fit, reports come first, and then the smallest files. */
function keep(found: { name: string; file: Buffer }[]): ArtifactIndex {
  const files = found
    .map((each) => ({
      ...each,
      rank: /\.(xml|trx)$/i.test(each.name) ? 0 : 1,
      stats: unlessItThrows(() => lstatSync(each.file)),
    }))
    .sort((a, b) => a.rank - b.rank || (a.stats?.size ?? 0) - (b.stats?.size ?? 0));

  mkdirSync(KEPT_ARTIFACTS);
  const room = new ArtifactRoom();
  const names: string[] = [];
  for (const { name, file, stats } of files) {
    if (!stats?.isFile()) room.omit(name, stats ? 'not_a_file' : 'unreadable');
    else if (room.admits(name, stats.size)) {
      // A hard link takes no room on the disk. But an archive has no content for a file's second name.
      const place = stats.nlink === 1 ? linkSync : copyFileSync;
      try {
        place(file, `${KEPT_ARTIFACTS}/${names.length}`);
        names.push(name);
      } catch {
        room.omit(name, 'unreadable');
      }
    }
  }
  return { names, omitted: room.omitted };
}
