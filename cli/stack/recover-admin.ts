import { validate } from '../../domain/common/refusal';
import { Email } from '../../domain/people/people';
import { readStackRecord } from '../../server/home';
import type { Settings } from '../../server/settings';
import { recoverInstallAdmin } from '../../store/admin-recovery';
import { databaseAnswers } from '../../store/database';
import type { Output } from '../output';
import { withDatabase } from './servers';

const NOT_RUNNING = 'Runtree is not running here. Start it with `runtree up`, or set DATABASE_URL.';

export async function recoverAdmin(settings: Settings, given: string, out: Output): Promise<void> {
  const email = validate(Email, given, 'email');
  const databaseUrl = settings.databaseUrl ?? readStackRecord(settings.home).databaseUrl;
  if (!databaseUrl) throw new Error(NOT_RUNNING);
  await withDatabase(databaseUrl, async (db) => {
    if (!(await databaseAnswers(db))) throw new Error(NOT_RUNNING);
    await recoverInstallAdmin(db, email);
  });
  out.result({ email }, () =>
    [
      `${email} is now the install's admin, and \`runtree sign-in-link\` signs them in.`,
      "The former admin's password, sessions and tokens no longer work. Use `runtree login` on this machine too.",
    ].join('\n'),
  );
}
