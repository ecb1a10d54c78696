// Where tools go, since the image's own folders are read-only.
import { accessSync, constants, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { AGENT_HOME } from '../../layout';
import { unlessItThrows } from '../unless-it-throws';

/** The prefix of `npm install --global` and of pip. */
export const USER_PREFIX = join(AGENT_HOME, '.local');
export const USER_BIN = join(USER_PREFIX, 'bin');
export const PNPM_HOME = join(USER_PREFIX, 'share/pnpm');

export const OWN_FILES = join(USER_PREFIX, 'share/runtree');
/** The commands that stand in front of the package managers. */
export const COMMANDS = join(OWN_FILES, 'bin');

/** Each program of that name in the folders of `path`, except the commands that stand in front of them. */
export function programsOn(path: string | undefined, name: string): string[] {
  return (path ?? '')
    .split(':')
    .filter((folder) => folder.startsWith('/') && folder !== COMMANDS)
    .map((folder) => join(folder, name))
    .filter((file) =>
      unlessItThrows(() => {
        accessSync(file, constants.X_OK);
        return statSync(file).isFile();
      }),
    );
}

/** The folder itself first. */
export function foldersUpFrom(folder: string): string[] {
  return folder === '/' ? [] : [folder, ...foldersUpFrom(dirname(folder))];
}
