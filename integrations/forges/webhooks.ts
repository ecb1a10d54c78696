// A repository's webhooks, which each forge words in its own way.
import { z } from 'zod';
import type { ForgeKind, HookEvent, Webhook } from '../../domain/forge/forge';
import type { ForgeHttp } from './http';
import { Text } from './hub-shapes';

const EVENTS: Record<HookEvent, Record<ForgeKind, string[]>> = {
  push: { github: ['push'], gitlab: ['push_events'], gitea: ['push'] },
  pull_request: {
    github: ['pull_request'],
    gitlab: ['merge_requests_events'],
    gitea: ['pull_request_only', 'pull_request_label', 'pull_request_sync'],
  },
  issue_labelled: { github: ['issues'], gitlab: ['issues_events'], gitea: ['issue_label'] },
  comment: {
    github: ['issue_comment'],
    gitlab: ['note_events'],
    gitea: ['issue_comment', 'pull_request_comment'],
  },
  changes_requested: {
    github: ['pull_request_review'],
    gitlab: ['merge_requests_events'],
    gitea: ['pull_request_review'],
  },
  checks_failed: { github: ['check_run', 'status'], gitlab: ['pipeline_events'], gitea: ['status'] },
};

/** GitHub has the address in `config`, and its own `url` is that of the webhook. */
const Listed = z
  .object({ id: z.number(), url: Text, config: z.object({ url: Text }).nullish() })
  .transform(({ id, url, config }) => ({ id, url: config?.url ?? url }));

export class Webhooks {
  constructor(
    private readonly http: ForgeHttp,
    private readonly kind: ForgeKind,
    private readonly path: string,
  ) {}

  async save(webhook: Webhook, ending: string): Promise<void> {
    const { http, kind, path } = this;
    const found = await this.find(ending);
    // Gitea does not change a webhook's secret, so there a new webhook replaces the old.
    const kept = kind === 'gitea' ? undefined : found.shift();
    const body = this.bodyOf(webhook);
    if (kept === undefined) await http.send(z.object({}), 'POST', path, body);
    else await http.send(z.object({}), kind === 'gitlab' ? 'PUT' : 'PATCH', `${path}/${kept}`, body);
    await this.delete(found);
  }

  async remove(ending: string): Promise<void> {
    await this.delete(await this.find(ending));
  }

  private async find(ending: string): Promise<number[]> {
    const all = await this.http.list(z.array(Listed), this.path);
    return all.filter(({ url }) => url.endsWith(ending)).map(({ id }) => id);
  }

  private async delete(ids: number[]): Promise<void> {
    for (const id of ids) await this.http.delete(`${this.path}/${id}`);
  }

  private bodyOf({ url, secret, events: wanted }: Webhook): object {
    const { kind } = this;
    const events = [...new Set(wanted.flatMap((event) => EVENTS[event][kind]))];
    if (kind === 'gitlab') {
      // A switch that is left out would stay as it is, or be on by default.
      const switches = Object.values(EVENTS).flatMap(({ gitlab }) => gitlab);
      const states = Object.fromEntries(switches.map((name) => [name, events.includes(name)]));
      return { url, token: secret, ...states };
    }
    const config = { url, secret, content_type: 'json' };
    return { ...(kind === 'gitea' && { type: 'gitea' }), active: true, events, config };
  }
}
