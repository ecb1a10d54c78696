import { z } from 'zod';
import { isUsedUp, Usd } from '../usage/budget';
import { Id, Timestamp } from '../common/shapes';
import { ImageName, Script, Services, Verify } from '../sandbox/environment';
import { ForgeSettings } from '../forge/forge';
import { GitHubAppName } from '../forge/github-app';
import { HostRule } from '../network/hosts';
import { ArchivedFilter, PageQuery } from '../common/page';
import { NO_POLICY, ReviewPolicy } from '../policy/policy';
import { invalid } from '../common/refusal';
import { isLoopback, locateRepo, withoutCredentials } from './repo-url';
import { SecretName } from '../secret/secret';
import { document, KB, line } from '../common/text';

export const RefName = line(250).regex(
  /^(?![-/.])(?!.*(\.\.|@\{|\/[/.]))[^ ~^:?*[\\]*(?<![/.])$/,
  'must be a valid git branch or tag name',
);

const RepoUrl = line(2000)
  .refine((url) => withoutCredentials(url) === url, {
    error: 'must not hold a user name or password; store the token as a secret and name it in credential',
    abort: true,
  })
  .refine(
    (url) => locateRepo(url) !== undefined,
    'must be https://…, http://…, ssh://…, user@host:path or an absolute path',
  );

export const GitCredential = z
  .discriminatedUnion('kind', [
    z.strictObject({ kind: z.literal('token'), secret: SecretName, username: line(200).optional() }),
    z.strictObject({
      kind: z.literal('ssh'),
      secret: SecretName.describe('The secret that holds the private key'),
      knownHosts: document(64 * KB)
        .overwrite((text) => text.replaceAll('\r\n', '\n').trim())
        .min(1, "must hold the server's host key, as ssh-keyscan prints it"),
    }),
    z.strictObject({ kind: z.literal('github_app'), app: GitHubAppName.describe('Also for the forge') }),
  ])
  .meta({ id: 'GitCredential' });
export type GitCredential = z.infer<typeof GitCredential>;

/** Git would drop angle brackets. An address may be a bot's, such as 1+ci[bot]@users.noreply.github.com. */
export const Author = z
  .strictObject({
    name: line(200)
      .regex(/^[^<>]*$/, 'must not hold < or >')
      .regex(/^$|[\p{L}\p{N}]/u, 'must hold a letter or a digit'),
    email: line(254).regex(/^$|^[^\s<>@]+@[^\s<>@]+$/, 'must be an e-mail address, without a name'),
  })
  .meta({ id: 'Author' });
export type Author = z.infer<typeof Author>;

export const ProjectSettings = z.strictObject({
  name: line(100).describe('Unique among the projects that are not archived'),
  repoUrl: RepoUrl,
  baseBranch: RefName.nullable().describe("Default: the remote's HEAD"),
  credential: GitCredential.nullable(),
  forge: ForgeSettings.nullable().describe(
    'Where its pull requests and issues are. Default: by the host, for github.com, gitlab.com, codeberg.org and gitea.com',
  ),
  author: Author.nullable().describe('Who its commits are by. Default: Runtree'),
  image: ImageName.nullable().describe(
    'core, node, full or an image of your own. Default: by what is in the repository',
  ),
  setup: Script.nullable().describe(
    'A bash script that runs before the work. Default: by the lockfile. Empty: none',
  ),
  verify: Verify.nullable().describe("The commands that test the code, by name. Default: the repository's"),
  services: Services,
  allowedHosts: z
    .array(HostRule)
    .max(200)
    .describe("What a sandbox may reach, beside its stack's package registries"),
  allowedSecrets: z
    .array(SecretName)
    .max(200)
    .describe("The secrets that the repository's own files may name"),
  allowedImages: z.array(ImageName).max(200).describe("The images that the repository's own files may name"),
  monthlyBudgetUsd: Usd.nullable().describe('For each calendar month, in UTC'),
  mendPullRequests: z
    .boolean()
    .describe(
      'Whether a pull request that clashes with its moved base, or fails on it, goes back to its agent',
    ),
  ...ReviewPolicy.shape,
});
export type ProjectSettings = z.infer<typeof ProjectSettings>;

export const PROJECT_DEFAULTS: Omit<ProjectSettings, 'name' | 'repoUrl'> = {
  baseBranch: null,
  credential: null,
  forge: null,
  author: null,
  image: null,
  setup: null,
  verify: null,
  services: {},
  allowedHosts: [],
  allowedSecrets: [],
  allowedImages: [],
  monthlyBudgetUsd: null,
  mendPullRequests: true,
  ...NO_POLICY,
};

export const ProjectChanges = ProjectSettings.partial()
  .extend({
    verify: z
      .union(
        [ProjectSettings.shape.verify, z.boolean().describe('false saves without contacting the repository')],
        'must be a map from names to commands, null, true or false',
      )
      .optional(),
  })
  .meta({ id: 'ProjectChanges' });
export type ProjectChanges = z.infer<typeof ProjectChanges>;

export const ProjectInput = ProjectChanges.required({ name: true, repoUrl: true }).meta({
  id: 'ProjectInput',
});
export type ProjectInput = z.infer<typeof ProjectInput>;

export const Project = z
  .object({
    id: Id,
    ...ProjectSettings.shape,
    spentThisMonthUsd: z.number().describe('On calls that have a price'),
    archivedAt: Timestamp.nullable(),
    createdAt: Timestamp,
  })
  .meta({ id: 'Project' });
export type Project = z.infer<typeof Project>;

export const ProjectQuery = PageQuery.extend({ name: line(100).optional(), archived: ArchivedFilter });
export type ProjectQuery = z.infer<typeof ProjectQuery>;

export function isOverBudget({ spentThisMonthUsd, monthlyBudgetUsd }: Project): boolean {
  return monthlyBudgetUsd !== null && isUsedUp(spentThisMonthUsd, monthlyBudgetUsd);
}

/** Its name, with what keeps runs from working on it. */
export function projectLabel(project: Project): string {
  if (project.archivedAt) return `${project.name} (archived)`;
  return isOverBudget(project) ? `${project.name} (over budget)` : project.name;
}

export function checkCredentialFits({ repoUrl, credential }: ProjectSettings): void {
  const { transport, hostname = '' } = locateRepo(repoUrl) ?? {};
  if (credential?.kind === 'ssh' && transport !== 'ssh') {
    throw invalid('credential', 'an SSH key needs an ssh://… or user@host:path address');
  }
  if (
    credential &&
    credential.kind !== 'ssh' &&
    transport !== 'https' &&
    !(transport === 'http' && isLoopback(hostname))
  ) {
    throw invalid('credential', 'a token needs an https://… address, so that it never travels unencrypted');
  }
}
