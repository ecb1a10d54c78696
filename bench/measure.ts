import { readFileSync, writeFileSync } from 'node:fs';

/** One line of the report. A benchmark without a target only informs. */
export interface Row {
  what: string;
  unit: string;
  ours: number;
  baseline?: number;
  target?: { atMost: number } | { atLeast: number } | { atMostMore: number };
}

type Sample = () => Promise<number | number[]>;

/** Samples in turns that swap their order, so that a drift of the machine falls on both alike. */
export async function interleaved(
  { rounds, warmUp = 1 }: { rounds: number; warmUp?: number },
  sides: { ours: Sample; baseline: Sample },
  summary = median,
): Promise<Pick<Row, 'ours' | 'baseline'>> {
  const samples = { ours: [], baseline: [] };
  for (let round = -warmUp; round < rounds; round++) {
    for (const side of round % 2 ? ['ours', 'baseline'] : ['baseline', 'ours']) {
      const sample = await sides[side]();
      if (round >= 0) samples[side].push(sample);
    }
  }
  return { ours: summary(samples.ours.flat()), baseline: summary(samples.baseline.flat()) };
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** The most memory that the process has while `work` lasts. */
export async function peakMb(pid: number, work: () => Promise<unknown>): Promise<number> {
  // Linux then forgets the peak so far.
  writeFileSync(`/proc/${pid}/clear_refs`, '5');
  await work();
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
}

export const median = (values: number[]): number => percentile(values, 0.5);
export const p95 = (values: number[]): number => percentile(values, 0.95);

function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
}

export function times<Item>(count: number, make: (index: number) => Item): Item[] {
  return Array.from({ length: count }, (_, index) => make(index));
}
