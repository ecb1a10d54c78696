// What the parts that hold tools have in common.
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { shorten } from '../../domain/common/text';
import { RunFault } from '../../domain/run/failure';
import { isOutOfSpace } from '../../domain/sandbox/disk';
import { PACKAGE_ROOT } from '../../server/settings';
import type { Progress } from '../containers/image-progress';
import type { ImageContext } from '../containers/image-supply';
import { CommandFailed } from '../containers/one-off';
import { ensurePart, findPart, type Part, type PartContext, type ReadyPart } from '../containers/parts';

/** So that not every run waits for a registry that does not answer. */
const FAILURE_MEMORY_MS = 5 * 60_000;
const MAX_CAUSE_LENGTH = 300;

export type ToolContext = PartContext & ImageContext & { progress: Progress; signal: AbortSignal };

export interface Tool extends Part {
  title: string;
}

/** A registry does not answer, or lacks what was asked for. The message says which. */
export class Unavailable extends Error {}

/** A script of `images/parts/`. Its hash belongs in the key of what it fills. */
export function fillScript(name: string): { version: string; command: (...args: string[]) => string[] } {
  const text = readFileSync(join(PACKAGE_ROOT, 'images/parts', name), 'utf8');
  return {
    version: hash('sha256', text).slice(0, 8),
    command: (...args) => ['bash', '-c', text, name, ...args],
  };
}

export async function ensureTool(context: ToolContext, tool: Tool): Promise<ReadyPart> {
  const found = await findPart(context, tool);
  if (found) return found;
  refuseIfFailedLately(tool.key);
  await context.progress(`Fetching ${tool.title}. This is done once.`);
  const fill: Part['fill'] = (filler) => orUnavailable(tool.key, () => tool.fill(filler), context.signal);
  return ensurePart(context, { ...tool, fill }, context.signal);
}

const failures = new Map<string, { until: number; error: Unavailable }>();

/** Tells a fetch that has failed from a cancel, an outage of the engine or a full disk, which a run must not pass over. */
export async function orUnavailable<Result>(
  key: string,
  fetch: () => Promise<Result>,
  cancellation?: AbortSignal,
): Promise<Result> {
  refuseIfFailedLately(key);
  try {
    return await fetch();
  } catch (caught) {
    cancellation?.throwIfAborted();
    const cause = causeOf(caught);
    if (cause === undefined) throw caught;
    const error = new Unavailable(cause);
    failures.set(key, { until: Date.now() + FAILURE_MEMORY_MS, error });
    throw error;
  }
}

/** Without the login or token that a mirror's address may have, since every workspace's runs show it. */
function causeOf(error: unknown): string | undefined {
  if (['AbortError', 'TimeoutError'].includes((error as Error).name)) return 'it took too long';
  if (isOutOfSpace(error) || !(error instanceof CommandFailed || error instanceof RunFault)) return undefined;
  const lastLines = error.message.split('\n').slice(-4).join(' ');
  const cause = lastLines.replace(/(?<=:\/\/)\S*@|\/t\/[^\s/]+/g, '').replace(/\s+/g, ' ');
  return shorten(cause.trim(), MAX_CAUSE_LENGTH).replace(/\.$/, '');
}

/** For `catch`. */
export function whyUnavailable(error: unknown): string {
  if (error instanceof Unavailable) return error.message;
  throw error;
}

function refuseIfFailedLately(key: string): void {
  const failure = failures.get(key);
  if (failure && failure.until > Date.now()) throw failure.error;
}
