import { formatUsd } from '../../domain/usage/budget';
import { describeCost, describeRate, type Figures } from '../../domain/usage/usage';
import { formatDuration } from '../format';

export interface Measure {
  label: string;
  /** Null where it is not known, which no bar may show as zero. */
  valueOf: (figures: Figures) => number | null;
  textOf: (figures: Figures) => string;
  tickOf: (value: number) => string;
  /** For a scale whose end does not depend on the data. */
  top?: number;
  /** Whether unpriced runs are missing from it. */
  isMoney?: boolean;
  colour: string;
}

function countOf(
  field: 'runs' | 'pieces' | 'merged' | 'closed' | 'sentBack',
  label: string,
  colour: string,
): Measure {
  return {
    label,
    valueOf: (figures) => figures[field],
    textOf: (figures) => figures[field].toLocaleString(),
    tickOf: (count) => (Number.isInteger(count) ? count.toLocaleString() : ''),
    colour,
  };
}

const OF_WORK = {
  pieces: countOf('pieces', 'Pieces of work', 'bg-bar-idle'),
  merged: countOf('merged', 'Merged', 'bg-bar-succeeded'),
  closed: countOf('closed', 'Closed', 'bg-bar-failed'),
  sentBack: countOf('sentBack', 'Sent back', 'bg-bar-waiting'),
  perMerged: {
    label: 'Per merged change',
    valueOf: ({ costPerMergedUsd }) => costPerMergedUsd,
    textOf: (figures) => describeCost(figures, 'costPerMergedUsd'),
    tickOf: formatUsd,
    isMoney: true,
    colour: 'bg-bar-cost',
  },
} satisfies Record<string, Measure>;

const OF_RUNS = {
  runs: countOf('runs', 'Runs', 'bg-bar-idle'),
  success: {
    label: 'Success rate',
    valueOf: ({ successRate }) => successRate,
    textOf: describeRate,
    tickOf: (rate) => `${rate * 100}%`,
    top: 1,
    colour: 'bg-bar-succeeded',
  },
  time: {
    label: 'Median time',
    valueOf: ({ medianMs }) => medianMs,
    textOf: ({ medianMs }) => (medianMs === null ? '–' : formatDuration(medianMs)),
    tickOf: (ms) => (ms > 0 ? formatDuration(ms) : '0'),
    colour: 'bg-bar-running',
  },
  cost: {
    label: 'Cost',
    valueOf: ({ costUsd }) => costUsd,
    textOf: (figures) => describeCost(figures),
    tickOf: formatUsd,
    isMoney: true,
    colour: 'bg-bar-cost',
  },
  perSuccess: {
    label: 'Cost per success',
    valueOf: ({ costPerSuccessUsd }) => costPerSuccessUsd,
    textOf: (figures) => describeCost(figures, 'costPerSuccessUsd'),
    tickOf: formatUsd,
    isMoney: true,
    colour: 'bg-bar-cost',
  },
} satisfies Record<string, Measure>;

export const MEASURES = { ...OF_WORK, ...OF_RUNS };

/** What became of the work, and how the runs went that it took. */
export const VIEWS: Record<'outcomes' | 'runs', Measure[]> = {
  outcomes: Object.values(OF_WORK),
  runs: Object.values(OF_RUNS),
};

export function largestOf({ valueOf, top }: Measure, groups: Figures[]): number {
  return top ?? Math.max(...groups.map((group) => valueOf(group) ?? 0));
}

/** A CSS length, which is large enough to see for any value above zero. */
export function lengthOf(value: number | null, top: number): string {
  return value ? `max(2px, ${(value / top) * 100}%)` : '0';
}
