// An app's tokens last an hour. They are kept in this process's memory only.
import { setTimeout as delay } from 'node:timers/promises';
import type { ExpiringTokens } from '../../domain/forge/location';
import { redactor } from '../../domain/secret/redaction';
import { type AppKey, GitHubAppApi } from './github-app';

/** GitHub's servers take a moment to learn of a new token. */
const SPREAD_MS = 1000;

interface Kept {
  token: Promise<string>;
  /** By the calendar, which goes on while the machine sleeps. */
  renewAt: number;
}

const kept = new Map<string, Kept>();

export class InstallationTokens implements ExpiringTokens {
  readonly #handedOut = new Set<string>();

  /** `app.id` is Runtree's own, so no two workspaces share a token. */
  constructor(
    private readonly app: AppKey & { id: string; installUrl: string },
    private readonly repository: string,
    private readonly access: 'read' | 'write',
  ) {}

  async get(refused?: string): Promise<string> {
    const key = JSON.stringify([this.app.id, this.repository, this.access]);
    const earlier = kept.get(key);
    if (refused && refused === (await earlier?.token) && kept.get(key) === earlier) kept.delete(key);
    for (const [each, { renewAt }] of kept) if (renewAt <= Date.now()) kept.delete(each);

    const token = await (kept.get(key) ?? this.#issue(key)).token;
    this.#handedOut.add(token);
    if (refused) await delay(SPREAD_MS);
    return token;
  }

  redact(text: string): string {
    return redactor([...this.#handedOut].map((value) => ({ name: 'GITHUB_APP_TOKEN', value })))(text);
  }

  #issue(key: string): Kept {
    const { app, repository, access } = this;
    const token = new GitHubAppApi(app).issueToken(repository, access, app.installUrl).then(
      ({ token, lifetimeMs }) => {
        // At half of its life, so that a long push still has the other half.
        entry.renewAt = Date.now() + (lifetimeMs / 2 || 0);
        return token;
      },
      (error: unknown) => {
        entry.renewAt = 0;
        throw error;
      },
    );
    const entry: Kept = { token, renewAt: Infinity };
    kept.set(key, entry);
    return entry;
  }
}
