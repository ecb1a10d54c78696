import picomatch from 'picomatch';
import { z } from 'zod';
import type { Check, RequiredCheck } from '../../domain/forge/forge';
import type { ForgeHttp } from './http';
import { Text } from './hub-shapes';
import { type ChecksReader, nullIfNotFound } from './rest-forge';

const Status = z.object({
  id: z.number(),
  context: z.string(),
  status: z.string(),
  target_url: Text,
  description: Text,
});

const Branch = z.object({
  enable_status_check: z.boolean().nullish(),
  status_check_contexts: z.array(z.string()).nullish(),
});

const STATES: Partial<Record<string, Check['state']>> = {
  pending: 'pending',
  failure: 'failed',
  error: 'failed',
};

/** Gitea has no state for a cancelled check. Its Actions report a failure with this description. */
const CANCELLED = 'Has been cancelled';

export class GiteaChecks implements ChecksReader {
  constructor(
    private readonly http: ForgeHttp,
    private readonly repo: string,
    private readonly apiUrl: string,
  ) {}

  async read(commit: string): Promise<Check[]> {
    const reports = await this.http.list(z.array(Status), `${this.repo}/commits/${commit}/statuses`);
    const latest = new Map(reports.sort((a, b) => a.id - b.id).map((report) => [report.context, report]));
    return [...latest.values()].map(({ context, status, target_url, description }) => ({
      name: context,
      state: description === CANCELLED ? 'cancelled' : (STATES[status] ?? 'succeeded'),
      // Gitea's own Actions give a path.
      url: target_url ? (URL.parse(target_url, this.apiUrl)?.href ?? null) : null,
      description,
    }));
  }

  async required(base: string, _commit: string, reported: Check[]): Promise<RequiredCheck[]> {
    const path = `${this.repo}/branches/${encodeURIComponent(base)}`;
    const branch = await this.http.get(Branch, path).catch(nullIfNotFound);
    const patterns = branch?.enable_status_check ? (branch.status_check_contexts ?? []) : [];
    return patterns.map((pattern) => {
      const matches = nameMatcher(pattern);
      return {
        name: pattern,
        isNamed: !/[*?[{]/.test(pattern),
        isMet: reported.some(({ name, state }) => state === 'succeeded' && matches(name)),
      };
    });
  }
}

/** Gitea's globs are not for paths: `*` crosses a slash, and `CI / test (push)` has no group in it. */
function nameMatcher(pattern: string): (name: string) => boolean {
  // Signs that only picomatch gives a meaning are swapped for private-use characters.
  const plain = (text: string): string =>
    text.replace(/[/()|+@$^."]/g, (sign) => String.fromCharCode(0xe000 + sign.charCodeAt(0)));
  const matches = picomatch(plain(pattern), { nonegate: true, posix: true });
  return (name) => name === pattern || matches(plain(name));
}
