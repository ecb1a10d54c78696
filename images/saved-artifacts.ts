// What the runner leaves of a run's artifacts for the worker.
import { OUT, WORK } from './layout';

/** The agent's folder. It is not in `OUT`, where the setup cache would carry files from run to run. */
export const ARTIFACTS = `${WORK}/artifacts`;
/** The files to keep, each named by its place in the index. */
export const KEPT_ARTIFACTS = `${OUT}/artifacts`;
/** An `ArtifactIndex` as JSON. It is written last, and is empty when there is nothing to tell. */
export const ARTIFACT_INDEX = `${OUT}/artifacts.json`;

const MB = 1024 * 1024;
export const MAX_ARTIFACTS = 1000;
export const MAX_ARTIFACT_BYTES = 100 * MB;
export const MAX_ARTIFACTS_BYTES = 250 * MB;
export const MAX_NAME_BYTES = 1000;
const MAX_NAMED = 5;

export const OMISSIONS = [
  'too_large',
  'no_room',
  'too_many',
  'long_name',
  'not_a_file',
  'unreadable',
] as const;
export type Omission = (typeof OMISSIONS)[number];

export interface ArtifactIndex {
  names: string[];
  /** `names` are the first of `count`. */
  omitted: Partial<Record<Omission, { names: string[]; count: number }>>;
}

/** Admits files while they fit a run's limits, and notes the others. */
export class ArtifactRoom {
  #count = 0;
  #bytes = 0;

  constructor(readonly omitted: ArtifactIndex['omitted'] = {}) {}

  admits(name: string, size: number): boolean {
    const reason = this.#whyNot(name, size);
    if (reason) this.omit(name, reason);
    else [this.#count, this.#bytes] = [this.#count + 1, this.#bytes + size];
    return !reason;
  }

  omit(name: string, reason: Omission): void {
    const omitted = (this.omitted[reason] ??= { names: [], count: 0 });
    if (omitted.count++ < MAX_NAMED) omitted.names.push(name);
  }

  #whyNot(name: string, size: number): Omission | undefined {
    if (Buffer.byteLength(name) > MAX_NAME_BYTES) return 'long_name';
    if (size > MAX_ARTIFACT_BYTES) return 'too_large';
    if (this.#count === MAX_ARTIFACTS) return 'too_many';
    return this.#bytes + size > MAX_ARTIFACTS_BYTES ? 'no_room' : undefined;
  }
}
