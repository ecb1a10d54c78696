import { readFileSync, writeFileSync } from 'node:fs';

/** One line of the report. A benchmark without a target only informs. */
export interface Row {
  what: string;
  unit: string;
  ours: number;
  baseline?: number;
  target?: { atMost: number } | { atLeast: number } | { atMostMore: number };
}

export function msRow(what: string, ours: number, baseline: number, atMost?: number): Row {
  return { what, unit: 'ms', ours, baseline, target: atMost && { atMost } };
}

type Sample = () => Promise<number | number[]>;

/** Samples in turns that reverse their order, so that a drift of the machine falls on all sides alike. */
export async function interleaved<Side extends string>(
  { rounds, warmUp = 1, before }: { rounds: number; warmUp?: number; before?: () => Promise<void> },
  sides: Record<Side, Sample>,
  summary = median,
): Promise<Record<Side, number>> {
  const all = Object.entries<Sample>(sides).map(([name, take]) => ({ name, take, samples: [] }));
  for (let round = -warmUp; round < rounds; round++) {
    for (const { take, samples } of round % 2 ? all : all.toReversed()) {
      await before?.();
      const sample = await take();
      if (round >= 0) samples.push(sample);
    }
  }
  const summaries = all.map(({ name, samples }) => [name, summary(samples.flat())]);
  return Object.fromEntries(summaries) as Record<Side, number>;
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
