import { InvalidArgumentError } from '@commander-js/extra-typings';
import type { RuntreeClient } from '../../client';
import { type GitHubApp, NEW_APP_PAGE } from '../../domain/forge/github-app';
import { MAX_SECRET_BYTES } from '../../domain/sandbox/limits';
import { readText } from '../input';
import { addListCommand, type Columns } from '../listing';
import { printable } from '../output';
import { details } from '../render';
import { openSession, type Program } from '../session';

const URL_FLAG = ['--url <url>', 'the address of your GitHub Enterprise'] as const;

const COLUMNS: Columns<GitHubApp> = {
  NAME: ({ name }) => name,
  OWNER: ({ owner }) => printable(owner),
  WEBHOOK: ({ hookUrl }) => (hookUrl ? 'connected' : 'none'),
  ON: ({ url }) => url,
};

const HELP = `
Examples:
  runtree github create --owner acme
  runtree github add 123456 --key shop.private-key.pem
  runtree projects add shop https://github.com/acme/shop.git --github-app <name>`;

export function addGitHubCommands(program: Program): void {
  const github = program
    .command('github')
    .description('Make and manage GitHub Apps, which replace a token and a webhook')
    .addHelpText('after', HELP);

  addListCommand(program, github, {
    noun: 'GitHub Apps',
    read: (client, paging) => client.call('GET /github-apps', paging),
    columns: COLUMNS,
    whenEmpty: 'No GitHub Apps. `runtree github create` makes one.',
  });

  github
    .command('create')
    .description('Print the link at which a browser makes an app')
    .option('--owner <organisation>', 'on GitHub; default: your own account')
    .option(...URL_FLAG)
    .action((flags) => {
      const { client, out } = openSession(program);
      const query = new URLSearchParams(flags).toString();
      const url = client.url.replace(/\/+$/, '') + NEW_APP_PAGE + (query && `?${query}`);
      out.result(
        { url },
        () => `GitHub makes an app only in a browser. Sign in to Runtree there, and open:\n${url}`,
      );
    });

  github
    .command('add')
    .description('Add an existing app, or replace its key')
    .argument('<app-id>', "from the app's settings on GitHub", parseAppId)
    .requiredOption('--key <path>', 'its private key, a .pem file; - for stdin')
    .option(...URL_FLAG)
    .action(async (appId, { key, url }) => {
      const { client, out } = openSession(program);
      const privateKey = await readText(key, MAX_SECRET_BYTES);
      const app = await client.call('POST /github-apps', { appId, privateKey, url });
      out.result(app, () => `Stored the GitHub App ${app.name}.`);
      if (!app.hookUrl) out.note(`\`runtree github connect ${app.name}\` points its webhook at Runtree.`);
    });

  github
    .command('show')
    .description('Show where an app is installed, and what keeps it from working')
    .argument('<app>')
    .action(async (name) => {
      const { client, out } = openSession(program);
      const app = await findApp(client, name);
      const status = await client.call('GET /github-apps/:id/status', app.id);
      const installed = status.installations.map(
        ({ account, coversAll }) => `${account} (${coversAll ? 'all' : 'chosen'} repositories)`,
      );
      out.result({ ...app, ...status }, (paint) =>
        details(paint, {
          Name: app.name,
          App: printable(`${app.appId} of ${app.owner} on ${app.url}`),
          Webhook: app.hookUrl ?? 'none, so triggers poll',
          Installed: printable(installed.join(', ')),
          'Install at': printable(app.installUrl),
          Problems: status.problems.map((problem) => paint.red(printable(problem))).join('\n'),
        }),
      );
    });

  for (const [verb, description, report] of [
    ['connect', "Point an app's webhook at Runtree, from wherever it leads now", 'now leads to Runtree'],
    ['disconnect', "Ignore an app's webhook, so that triggers poll", 'is now ignored, and triggers poll'],
  ] as const) {
    github
      .command(verb)
      .description(description)
      .argument('<app>')
      .action(async (name) => {
        const { client, out } = openSession(program);
        const { id } = await findApp(client, name);
        const app = await client.call('PATCH /github-apps/:id', id, { webhook: verb === 'connect' });
        out.result(app, () => `The webhook of ${app.name} ${report}.`);
      });
  }

  github
    .command('remove')
    .description("Forget an app's key; the app stays on GitHub")
    .argument('<app>')
    .action(async (name) => {
      const { client, out } = openSession(program);
      const { id } = await findApp(client, name);
      await client.call('DELETE /github-apps/:id', id);
      out.result({ id, name, removed: true }, () => `Removed ${name}. Its owner can delete it on GitHub.`);
    });
}

async function findApp(client: RuntreeClient, name: string): Promise<GitHubApp> {
  const [app] = (await client.call('GET /github-apps', { name })).items;
  if (!app) throw new Error(`No GitHub App is named "${name}". \`runtree github\` lists them.`);
  return app;
}

function parseAppId(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Write the App ID, which is a number.');
  return Number(text);
}
