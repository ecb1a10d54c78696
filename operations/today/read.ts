// The number of queries grows with the batches that are shown, and not with the rows.
import { leftOutTimes, viewOf } from '../../domain/batch/view';
import type { Actor, Scope } from '../../domain/common/shapes';
import { mayChoose } from '../../domain/policy/approvers';
import { describeWait } from '../../domain/run/queue';
import type { Facts, Span, Surroundings } from '../../domain/today/piece';
import { arrange, rowOfPiece, rowsOfBatch } from '../../domain/today/rows';
import {
  type Dismissal,
  FAILURE_MS,
  NEWS_MS,
  type Today,
  type TodayQuery,
  type Work,
} from '../../domain/today/today';
import type { Db } from '../../store/database';
import { insertDismissals, selectDismissals } from '../../store/dismissals';
import { loadPullRequests } from '../../store/pull-requests';
import { loadRuns } from '../../store/runs';
import {
  loadWaiting,
  selectItemFigures,
  selectLandingEnds,
  selectPieceIds,
  selectPieces,
} from '../../store/today';
import { readRows } from '../batches/read';
import { readPlaces } from '../runs/queue';
import { addWarnings } from '../runs/read';
import type { Services } from '../services';
import { withFindings } from './findings';

export async function getToday({ db }: Services, actor: Actor, { projectId }: TodayQuery): Promise<Today> {
  const today = await readToday(db, actor, {
    projectIds: projectId ? [projectId] : [],
    endedSince: new Date(Date.now() - NEWS_MS),
    failedSince: new Date(Date.now() - FAILURE_MS),
  });
  const places = await readPlaces(db, actor, distinct(today.working.map(({ runId }) => runId)));
  const working = today.working.map((row): Work => {
    const queue = places.get(row.runId ?? '');
    return queue ? { ...row, state: 'waiting', queue, reason: describeWait(queue) } : row;
  });
  return { ...today, working, ready: today.ready.map((row) => withChoicesOf(actor, row)) };
}

function withChoicesOf({ name }: Actor, row: Work): Work {
  const { approval } = row;
  if (!approval) return row;
  const choices = approval.choices.filter((choice) => mayChoose(approval, approval.choices, name, choice));
  return { ...row, approval: { ...approval, choices } };
}

export function dismiss({ db }: Services, scope: Scope, { ids }: Dismissal): Promise<void> {
  return insertDismissals(db, scope, ids);
}

export async function readToday(db: Db, scope: Scope, span: Span): Promise<Today> {
  const { ids, isCut } = await selectPieceIds(db, scope, span);
  const all = await loadPieces(db, scope, ids);
  const around = await loadSurroundings(db, scope, span, all);
  const rows = all.flatMap(
    (each) => (each.items ? rowsOfBatch(each, each.items, around) : rowOfPiece(each, around)) ?? [],
  );
  const today = arrange(rows, isCut);
  return { ...today, ready: await withFindings(db, today.ready, all, around) };
}

async function loadPieces(db: Db, scope: Scope, ids: string[]): Promise<Facts[]> {
  const pieces = await selectPieces(db, ids);
  const runs = await loadRuns(db, { id: { in: pieces.map(({ latestId }) => latestId) } });
  const waiting = await loadWaiting(
    db,
    pieces.flatMap(({ runIds }) => runIds),
  );
  await addWarnings(db, scope, waiting);

  const byLatestId = new Map(pieces.map((piece) => [piece.latestId, piece]));
  const all: Facts[] = [];
  for (const latest of runs) {
    const piece = byLatestId.get(latest.id);
    if (!piece) continue;
    const rows = latest.type === 'batch' ? await readRows(db, latest.id) : undefined;
    all.push({
      ...{ piece, latest },
      waiting: waiting.filter(({ rootRunId }) => piece.runIds.includes(rootRunId)),
      ...(rows && { items: viewOf(rows).items, leftOutAt: leftOutTimes(rows) }),
    });
  }
  return all;
}

async function loadSurroundings(db: Db, scope: Scope, span: Span, all: Facts[]): Promise<Surroundings> {
  const items = all.flatMap((each) => each.items ?? []);
  const links = [...all.map(({ piece }) => piece.published), ...items.map((item) => item.pullRequest)];
  const followed = await loadPullRequests(db, {
    projectId: { in: distinct(all.map(({ latest }) => latest.projectId)) },
    url: { in: distinct(links.map((link) => link?.url)) },
  });
  return {
    ...span,
    pullRequests: new Map(followed.map((each) => [each.url, each])),
    figures: await selectItemFigures(
      db,
      all.flatMap((each) => (each.items ? each.piece.runIds : [])),
    ),
    landings: await selectLandingEnds(db, distinct(items.map(({ landingId }) => landingId))),
    dismissedAt: await selectDismissals(db, scope),
  };
}

function distinct(values: (string | null | undefined)[]): string[] {
  return [...new Set(values.flatMap((value) => value ?? []))];
}
