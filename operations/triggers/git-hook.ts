// Which forge is calling, and whether it knows the trigger's secret.
import { createHmac } from 'node:crypto';
import { unauthenticated } from '../../domain/common/refusal';
import type { NewDelivery } from '../../domain/trigger/delivery';
import { type GitReport, subjectOf, summarise } from '../../domain/trigger/git-event';
import { readGitLabHook } from '../../integrations/forges/hooks/gitlab';
import { readHubHook } from '../../integrations/forges/hooks/hub';
import { headerOf, isSameSecret, parseBody, verifyStandardWebhook } from './hook-request';
import type { HookRequest } from './kind';

const IGNORED_WINDOW_MS = 10 * 60_000;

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

  const githubEvent = header('x-github-event');
  if (githubEvent) {
    verify(header('x-hub-signature-256'), `sha256=${sign(request.body, secret)}`);
    return toDelivery(
      header('x-github-delivery'),
      readHubHook('github', githubEvent, parseBody(jsonOf(request))),
    );
  }
  throw unauthenticated('This address takes the webhooks of GitHub, GitLab, Gitea and Forgejo only.');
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

function verify(proof: string | undefined, expected: string): void {
  if (proof && isSameSecret(proof, expected)) return;
  const fault = proof ? 'was made with another secret' : 'is not signed';
  throw unauthenticated(`The request ${fault}. Put the trigger's secret into the webhook's settings.`);
}

/** By default, GitHub sends the JSON as a field of a form. */
function jsonOf(request: HookRequest): Buffer {
  const isForm = headerOf(request, 'content-type')?.startsWith('application/x-www-form-urlencoded');
  return isForm
    ? Buffer.from(new URLSearchParams(request.body.toString()).get('payload') ?? '')
    : request.body;
}
