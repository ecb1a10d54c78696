import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { ImapFlow } from 'imapflow';
import { createTransport } from 'nodemailer';
import { SMTPServer } from 'smtp-server';
import { freePort } from '../../cli/stack/ports';
import { isRoot, requireProgram } from '../../cli/stack/programs';
import { readSettings } from '../../server/settings';
import { until } from './until';

export const PASSWORD = 'correct-horse-battery';

function configuration(folder, ports) {
  // Dovecot serves no mail as root.
  const user = isRoot() ? 'nobody' : userInfo().username;
  const group = execFileSync('id', ['-gn', user], { encoding: 'utf8' }).trim();
  const accounts = `default_internal_user = ${user}\ndefault_internal_group = ${group}\ndefault_login_user = ${user}`;
  return `
${isRoot() ? '' : accounts}
protocols = imap
listen = 127.0.0.1
base_dir = ${folder}/run
state_dir = ${folder}/state
log_path = ${folder}/dovecot.log
ssl_cert = <${process.env.TEST_FOLDER}/tls.crt
ssl_key = <${process.env.TEST_FOLDER}/tls.key
auth_failure_delay = 0
first_valid_uid = 1
mail_location = maildir:~/Maildir
passdb {
  driver = static
  args = password=${PASSWORD}
}
userdb {
  driver = static
  args = uid=${user} gid=${group} home=${folder}/%u
}
service anvil {
  chroot =
  unix_listener anvil-auth-penalty {
    mode = 0
  }
}
service imap-login {
  chroot =
  inet_listener imap {
    port = ${ports.imap}
  }
  inet_listener imaps {
    port = ${ports.imaps}
  }
}
`;
}

/** Dovecot, with an account for any name, and an SMTP listener that files mail there. Both are on loopback. */
export async function startMailServer() {
  const folder = mkdtempSync(join(tmpdir(), 'runtree-mail-'));
  chmodSync(folder, 0o1777);
  const ports = { imap: await freePort(), imaps: await freePort() };
  writeFileSync(join(folder, 'dovecot.conf'), configuration(folder, ports));

  let dovecot;
  const start = async () => {
    const program = requireProgram(readSettings(), 'dovecot');
    dovecot = spawn(program, ['-F', '-c', join(folder, 'dovecot.conf')], { env: {}, stdio: 'inherit' });
    await until('Dovecot to greet', async () => {
      const socket = connect(ports.imap, '127.0.0.1');
      return once(socket, 'data').finally(() => socket.destroy());
    });
  };
  const stop = async () => {
    dovecot.kill();
    await once(dovecot, 'exit');
  };
  const asUser = async (user, act) => {
    const auth = { user, pass: PASSWORD };
    const client = new ImapFlow({
      host: '127.0.0.1',
      port: ports.imap,
      doSTARTTLS: false,
      auth,
      logger: false,
    });
    await client.connect();
    return act(client).finally(() => client.logout());
  };

  const smtp = new SMTPServer({
    disabledCommands: ['AUTH', 'STARTTLS'],
    disableReverseLookup: true,
    async onData(stream, { envelope: { mailFrom, rcptTo } }, done) {
      const source = Buffer.concat([
        Buffer.from(`Return-Path: <${mailFrom.address}>\r\n`),
        await buffer(stream),
      ]);
      asUser(rcptTo[0].address, (client) => client.append('INBOX', source)).then(() => done(), done);
    },
  });
  await once(smtp.listen(0, '127.0.0.1'), 'listening');
  const transport = createTransport({ host: '127.0.0.1', port: smtp.server.address().port });
  await start();

  return {
    ports,
    start,
    stop,
    asUser,
    newAccount: () => `agent-${randomUUID()}@runtree.test`,
    send: (to, raw, from = 'ada@example.com') => transport.sendMail({ envelope: { from, to }, raw }),
    log: () => readFileSync(join(folder, 'dovecot.log'), 'utf8'),
    async close() {
      await new Promise((resolve) => smtp.close(resolve));
      await stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
