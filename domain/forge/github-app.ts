import { z } from 'zod';
import { PageQuery } from '../common/page';
import { BaseUrl, Id, Timestamp } from '../common/shapes';
import { document, KB, line } from '../common/text';
import { isSafeForToken } from './forge';

export const GITHUB_URL = 'https://github.com';

/** In the web UI. GitHub sends the browser back to the first, and only the second may post a form to GitHub. */
export const APPS_PAGE = '/settings/github';
export const NEW_APP_PAGE = `${APPS_PAGE}/new`;

export type Permissions = Partial<Record<string, string>>;

/** The least with which all of Runtree's features work. */
export const APP_PERMISSIONS = {
  metadata: 'read',
  contents: 'write',
  issues: 'write',
  pull_requests: 'write',
  statuses: 'write',
  checks: 'read',
  actions: 'read',
} satisfies Permissions;

export const APP_EVENTS = [
  'push',
  'pull_request',
  'pull_request_review',
  'pull_request_review_comment',
  'issues',
  'issue_comment',
  'check_run',
  'status',
];

export const GitHubAppName = line(100);

const GitHubUrl = BaseUrl.refine(
  (url) => !URL.canParse(url) || isSafeForToken(new URL(url)),
  'must be https://…, so that no token travels unencrypted',
)
  .overwrite((url) => (URL.canParse(url) ? new URL(url).origin.replace(/\/\/(www|api)\./, '//') : url))
  .default(GITHUB_URL)
  .describe('For GitHub Enterprise: its address');

export const GitHubApp = z
  .object({
    id: Id,
    name: z.string().describe("As a project's credential names it"),
    url: z.string().describe('Of the GitHub that it is on'),
    appId: z.int().describe("GitHub's id of it"),
    owner: z.string(),
    installUrl: z.string().describe('Where a person gives it access to repositories'),
    hookUrl: z.string().nullable().describe('Null if its webhook does not lead to Runtree'),
    createdAt: Timestamp,
  })
  .meta({ id: 'GitHubApp' });
export type GitHubApp = z.infer<typeof GitHubApp>;

export const GitHubAppInput = z
  .strictObject({
    appId: z
      .int()
      .min(1)
      .max(2 ** 31 - 1),
    privateKey: document(16 * KB).describe('The text of its .pem file. Never read back'),
    url: GitHubUrl,
  })
  .meta({ id: 'GitHubAppInput' });
export type GitHubAppInput = z.infer<typeof GitHubAppInput>;

export const GitHubAppChanges = z
  .strictObject({
    webhook: z
      .boolean()
      .describe("True points the app's one webhook at Runtree. With false, Runtree ignores it and polls"),
  })
  .meta({ id: 'GitHubAppChanges' });
export type GitHubAppChanges = z.infer<typeof GitHubAppChanges>;

export const GitHubAppQuery = PageQuery.extend({ name: GitHubAppName.optional() });
export type GitHubAppQuery = z.infer<typeof GitHubAppQuery>;

export const GitHubAppStatus = z
  .object({
    installations: z.array(
      z.object({ account: z.string(), url: z.string(), coversAll: z.boolean(), isSuspended: z.boolean() }),
    ),
    problems: z.array(z.string()).describe('Each with what to do about it'),
  })
  .meta({ id: 'GitHubAppStatus' });
export type GitHubAppStatus = z.infer<typeof GitHubAppStatus>;

export const ManifestInput = z
  .strictObject({
    organisation: z
      .string()
      .trim()
      .regex(/^[\w-]{1,100}$/, "must be the organisation's name, as in its address on GitHub")
      .optional()
      .describe('On GitHub. Default: the account of the person who makes it'),
    url: GitHubUrl,
    webhook: z.boolean().optional().describe("Default: unless GitHub plainly cannot reach Runtree's address"),
    returnTo: BaseUrl.optional().describe('Where the browser has Runtree open. Default: its public address'),
  })
  .meta({ id: 'ManifestInput' });
export type ManifestInput = z.infer<typeof ManifestInput>;

export const ManifestForm = z
  .object({ action: z.string(), manifest: z.string() })
  .describe('A browser posts the field `manifest` to `action`')
  .meta({ id: 'ManifestForm' });
export type ManifestForm = z.infer<typeof ManifestForm>;

export const ManifestCode = z
  .strictObject({
    code: z.string().regex(/^[\w-]{1,200}$/, 'must be as GitHub gave it'),
    state: z.string().max(2000),
  })
  .describe('From the address to which GitHub has sent the browser back')
  .meta({ id: 'ManifestCode' });
export type ManifestCode = z.infer<typeof ManifestCode>;

export function appHookUrl(publicUrl: string, id: string): string {
  return `${publicUrl}/hooks/github/${id}`;
}

/** GitHub refuses events without a webhook, and a webhook without an address that it can reach. */
export function manifestOf(app: { name: string; home: string; hookUrl: string | null }): object {
  return {
    name: app.name,
    url: app.home,
    description: 'Lets Runtree work on issues and open pull requests.',
    public: false,
    redirect_url: app.home + APPS_PAGE,
    setup_url: app.home + APPS_PAGE,
    default_permissions: APP_PERMISSIONS,
    ...(app.hookUrl && { hook_attributes: { url: app.hookUrl }, default_events: APP_EVENTS }),
  };
}

/** What a token asks for: no more than Runtree needs, and no more than the installation has, or GitHub would refuse. */
export function tokenPermissions(granted: Permissions, access: 'read' | 'write'): Permissions {
  // An owner grants `workflows` on purpose, for Runtree to push changes to the CI's files.
  const needed: Permissions =
    access === 'read' ? { metadata: 'read', contents: 'read' } : { ...APP_PERMISSIONS, workflows: 'write' };
  return Object.fromEntries(
    Object.entries(needed)
      .filter(([name]) => granted[name])
      .map(([name, level]) => [name, granted[name] === 'read' ? 'read' : level]),
  );
}

/** Such as `issues (write)`. */
export function missingPermissions(granted: Permissions): string[] {
  const given = tokenPermissions(granted, 'write');
  return Object.entries(APP_PERMISSIONS)
    .filter(([name, level]) => given[name] !== level)
    .map(([name, level]) => `${name.replace('_', ' ')} (${level})`);
}
