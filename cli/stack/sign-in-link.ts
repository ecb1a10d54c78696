import { linkTo } from '../../domain/people/session';
import { readStackRecord } from '../../server/home';
import { localUrl, type Settings } from '../../server/settings';
import { databaseAnswers } from '../../store/database';
import { insertTicket } from '../../store/tickets';
import { findInstallAdmin } from '../../store/users';
import type { Output } from '../output';
import { turnPasswordsOnFromServer } from './restore-passwords';
import { withDatabase } from './servers';

const NOT_RUNNING = 'Runtree is not running here. Start it with `runtree up`, or set DATABASE_URL.';

/** It needs the database and no token, so it is the way back for an admin who has lost everything else. */
export function signInLink(databaseUrl: string, url: string): Promise<string> {
  return withDatabase(databaseUrl, async (db) => {
    const admin = (await databaseAnswers(db)) && (await findInstallAdmin(db));
    if (!admin) throw new Error(NOT_RUNNING);
    return linkTo(url, 'sign_in', (await insertTicket(db, 'sign_in', admin.id)).secret);
  });
}

export async function printSignInLink(settings: Settings, out: Output): Promise<void> {
  const { database, url } = findInstall(settings);
  const link = await signInLink(database, url);
  out.result({ link }, () => link);
}

/** The way back when nobody can sign in through the provider. */
export async function restorePasswords(settings: Settings, out: Output): Promise<void> {
  const { database, url } = findInstall(settings);
  const link = await signInLink(database, url);
  await withDatabase(database, turnPasswordsOnFromServer);
  out.result(
    { allowsPasswords: true, link },
    () => `Passwords are on. This link signs the install's admin in, once:\n${link}`,
  );
}

function findInstall(settings: Settings): { database: string; url: string } {
  const { home, host, port, publicUrl } = settings;
  const { databaseUrl, url = publicUrl } = readStackRecord(home);
  const database = settings.databaseUrl ?? databaseUrl;
  if (!database) throw new Error(NOT_RUNNING);
  return { database, url: publicUrl === localUrl(host, port) ? url : publicUrl };
}
