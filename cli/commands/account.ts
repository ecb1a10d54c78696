import type { RuntreeClient } from '../../client';
import { HOUR_MS } from '../../domain/common/duration';
import { WebUrl } from '../../domain/common/shapes';
import { validate } from '../../domain/common/refusal';
import { readLink, type SignIn, type Viewer } from '../../domain/people/session';
import { counted, KB, messageOf } from '../../domain/common/text';
import { readSettings } from '../../server/settings';
import { askForBrowserCode } from '../browser-sign-in';
import { askSecretly, readText } from '../input';
import { forgetLogin, readLogin, saveLogin } from '../login';
import type { Paint } from '../output';
import { details } from '../render';
import { addressOf, cliClient, openSession, outputOf, type Program } from '../session';

const NEW_PASSWORD = 'New password';
const OPEN_IN_BROWSER = 'Open this link in a browser. Then run `runtree login` without it.';
const PASSWORD_HELP = '\nPasswords are asked for, or read from stdin, one a line: never an argument.';

export function addAccountCommands(program: Program): void {
  program
    .command('login')
    .description('Sign in through a browser, or with your password, or with a link that you were given')
    .argument('[email or link]', 'leave it out for single sign-on')
    .option('--url <url>', "Runtree's address, where that is not this machine")
    .addHelpText('after', PASSWORD_HELP)
    .action(async (who, flags) => {
      const settings = readSettings();
      const link = readLink(who ?? '');
      const address = flags.url ?? link?.url ?? addressOf(settings);
      const url = validate(WebUrl, address, '--url').replace(/\/+$/, '');
      const anonymous = cliClient(url, '');
      const out = outputOf(program);
      const given = await (who ? askCredentials(anonymous, who) : askForBrowserCode(anonymous, out));
      const { token, expiresAt } = await anonymous.login(given);
      saveLogin(settings.home, { url, token });

      const me = await cliClient(url, token).me();
      if (settings.token) out.warn('RUNTREE_TOKEN is set, and is used in place of this login.');
      out.result(
        me,
        () => `Signed in as ${me.name}, ${me.role} in ${me.workspace.name}, for ${timeUntil(expiresAt)}.`,
      );
    });

  program
    .command('logout')
    .description('End the session that `login` began')
    .action(async () => {
      const { home } = readSettings();
      const out = outputOf(program);
      const login = readLogin(home);
      forgetLogin(home);
      if (!login?.token) return out.result({ signedOut: false }, () => 'You were not signed in.');
      await cliClient(login.url, login.token)
        .logout()
        .catch((error: unknown) =>
          out.warn(`The session is forgotten here, but not ended: ${messageOf(error)}`),
        );
      out.result({ signedOut: true }, () => 'Signed out.');
    });

  const account = program.command('account').alias('whoami').description('Show or change your own account');

  account
    .command('show', { isDefault: true })
    .description('Show who you are, and where (the default)')
    .action(async () => {
      const { client, out } = openSession(program);
      const me = await client.me();
      out.result(me, (paint) => renderViewer(me, client.url, paint));
    });

  account
    .command('password')
    .description('Set or change your password, and end your other sessions')
    .option('--email <address>', 'what you will sign in with; needed the first time')
    .addHelpText('after', PASSWORD_HELP)
    .action(async ({ email }) => {
      const { client, out } = openSession(program);
      const { hasPassword: hasOne, email: present } = await client.me();
      if (!present && !email) throw new Error('Give --email too: it is what you will sign in with.');
      const given = await askPasswords(...(hasOne ? ['Current password'] : []), NEW_PASSWORD);
      const me = await client.changeAccount({ email, password: given.pop(), currentPassword: given.pop() });
      out.result(me, () => `Set the password of ${me.email ?? ''}.`);
    });

  account
    .command('email')
    .description('Change the address that you sign in with')
    .argument('<address>')
    .addHelpText('after', PASSWORD_HELP)
    .action(async (email) => {
      const { client, out } = openSession(program);
      if (!(await client.me()).hasPassword) {
        throw new Error('The first address comes with a password: `runtree account password --email …`.');
      }
      const [currentPassword] = await askPasswords('Password');
      const me = await client.changeAccount({ email, currentPassword });
      out.result(me, () => `You now sign in as ${me.email ?? ''}.`);
    });
}

async function askCredentials(anonymous: RuntreeClient, who: string): Promise<SignIn> {
  const ask = async (label: string): Promise<string> => (await askPasswords(label)).join('');
  const link = readLink(who);
  if (link?.purpose !== 'sign_in') await refuseIfPasswordsAreOff(anonymous, link !== undefined);
  switch (link?.purpose) {
    case undefined:
      return { email: who, password: await ask('Password') };
    case 'sign_in':
      return { ticket: link.ticket };
    case 'link':
      throw new Error(OPEN_IN_BROWSER);
    case 'reset':
      return { reset: link.ticket, password: await ask(NEW_PASSWORD) };
    case 'invitation': {
      const { hasAccount } = await anonymous.invitationOffer(link.ticket);
      return { invitation: link.ticket, password: await ask(hasAccount ? 'Password' : NEW_PASSWORD) };
    }
  }
}

/** So that nobody types a password in vain. The sign-in itself reports whatever else is wrong. */
async function refuseIfPasswordsAreOff(anonymous: RuntreeClient, hasLink: boolean): Promise<void> {
  const options = await anonymous.call('GET /session/options').catch(() => undefined);
  if (options?.allowsPasswords !== false) return;
  const advice = hasLink ? OPEN_IN_BROWSER : 'Run `runtree login` without an e-mail address.';
  throw new Error(`Passwords are turned off here. ${advice}`);
}

function timeUntil(time: string): string {
  const hours = Math.round((Date.parse(time) - Date.now()) / HOUR_MS);
  if (hours > 48) return counted(Math.round(hours / 24), 'day');
  return hours > 0 ? counted(hours, 'hour') : 'less than an hour';
}

async function askPasswords(...labels: string[]): Promise<string[]> {
  if (!process.stdin.isTTY) {
    const lines = (await readText('-', 4 * KB)).split('\n').filter(Boolean);
    if (lines.length === labels.length) return lines;
    throw new Error(`Standard input must hold, one a line: ${labels.join(', then ').toLowerCase()}.`);
  }
  const answers = [];
  for (const label of labels) {
    const answer = await askSecretly(`${label}: `);
    if (label === NEW_PASSWORD && (await askSecretly('Once more: ')) !== answer) {
      throw new Error('The two differ. Nothing has changed.');
    }
    answers.push(answer);
  }
  return answers;
}

function renderViewer(me: Viewer, url: string, paint: Paint): string {
  return details(paint, {
    Name: me.name,
    'E-mail': me.email ?? 'none yet: `runtree account password --email …` sets one',
    'Single sign-on': me.isLinked && 'linked',
    Role: me.isInstallAdmin ? `${me.role}, and the install's admin` : me.role,
    Workspace: me.workspace.name,
    Address: url,
  });
}
