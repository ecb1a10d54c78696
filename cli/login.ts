// What `runtree login` and `runtree workspace use` remember.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { parseJson } from '../domain/common/json';
import { writePrivate } from '../server/home';

/** Without a token, it only chooses the workspace in which this machine's admin token is used. */
const Login = z.object({ url: z.string(), token: z.string().optional(), workspace: z.string().optional() });
export type Login = z.infer<typeof Login>;

const fileIn = (home: string): string => join(home, 'login.json');

export function readLogin(home: string): Login | undefined {
  const file = fileIn(home);
  if (!existsSync(file)) return undefined;
  const login = Login.safeParse(parseJson(readFileSync(file, 'utf8')));
  if (!login.success) throw new Error(`${file} is damaged. Delete it, then run \`runtree login\`.`);
  return login.data;
}

export function saveLogin(home: string, login: Login): void {
  writePrivate(fileIn(home), JSON.stringify(login, null, 2));
}

export function forgetLogin(home: string): void {
  rmSync(fileIn(home), { force: true });
}
