// Which forge is calling, and whether it knows the trigger's secret.
import { createHmac } from 'node:crypto';
import { unauthenticated } from '../../domain/common/refusal';
import { MB } from '../../domain/common/text';
import type { NewDelivery } from '../../domain/trigger/delivery';
import { type GitReport, subjectOf, summarise } from '../../domain/trigger/git-event';
import { readGitLabHook } from '../../integrations/forges/hooks/gitlab';
import { readHubHook } from '../../integrations/forges/hooks/hub';
import { headerOf, isSameSecret, parseBody, verifyStandardWebhook } from './hook-request';
import type { HookRequest } from './kind';

/** The most that GitHub sends. */
export const MAX_GIT_HOOK_BYTES = 25 * MB;
const IGNORED_WINDOW_MS = 10 * 60_000;

const MENDS = {
  trigger: "Put the trigger's secret into the webhook's settings.",
  app: "Connect the app's webhook again in Runtree.",
};

export function receiveGitHook(request: HookRequest, secret: string): NewDelivery {
  const header = (...names: string[]): string | undefined =>
    names.map((name) => headerOf(request, name)).find(Boolean);

  if (header('x-gitlab-event')) {
    if (header('webhook-signature')) verifyStandardWebhook(request, secret);
    else verify(header('x-gitlab-token'), secret);
    return toDelivery(header('webhook-id', 'idempotency-key'), readGitLabHook(parseBody(request.body)));
  }

  // Gitea sends GitHub's headers too.
  const giteaEvent = header('x-forgejo-event', 'x-gitea-event');
  if (giteaEvent) {
    const json = jsonOf(request);
    verify(header('x-forgejo-signature', 'x-gitea-signature'), sign(json, secret));
    return toDelivery(
      header('x-forgejo-delivery', 'x-gitea-delivery'),
      readHubHook('gitea', giteaEvent, parseBody(json)),
    );
  }

  if (header('x-github-event')) return receiveGitHubHook(request, secret, 'trigger');
  throw unauthenticated('This address takes the webhooks of GitHub, GitLab, Gitea and Forgejo only.');
}

export function receiveGitHubHook(request: HookRequest, secret: string, of: keyof typeof MENDS): NewDelivery {
  verify(headerOf(request, 'x-hub-signature-256'), `sha256=${sign(request.body, secret)}`, of);
  const report = readHubHook('github', headerOf(request, 'x-github-event') ?? '', parseBody(jsonOf(request)));
  return toDelivery(headerOf(request, 'x-github-delivery'), report);
}

/** Ignored events that are alike share one delivery, or a busy CI would use up the rate limit. */
function toDelivery(deliveryId: string | undefined, report: GitReport): NewDelivery {
  const summary = summarise(report);
  const key =
    report.event === 'ignored' ? `${Math.floor(Date.now() / IGNORED_WINDOW_MS)}:${report.what}` : deliveryId;
  return { key, subject: subjectOf(report), summary, payload: report };
}

function sign(content: Buffer, secret: string): string {
  return createHmac('sha256', secret).update(content).digest('hex');
}

function verify(proof: string | undefined, expected: string, of: keyof typeof MENDS = 'trigger'): void {
  if (proof && isSameSecret(proof, expected)) return;
  const fault = proof ? 'was made with another secret' : 'is not signed';
  throw unauthenticated(`The request ${fault}. ${MENDS[of]}`);
}

/** By default, GitHub sends the JSON as a field of a form. */
function jsonOf(request: HookRequest): Buffer {
  const isForm = headerOf(request, 'content-type')?.startsWith('application/x-www-form-urlencoded');
  return isForm
    ? Buffer.from(new URLSearchParams(request.body.toString()).get('payload') ?? '')
    : request.body;
}
