import { readdirSync } from 'node:fs';
import { onDisk } from '../git';
import { unlessItThrows } from '../unless-it-throws';

/** Shallow paths first. A link is listed as a file, and never followed. As in git's lists, a character stands for one byte. */
export function* filesBelow(
  root: string,
  enters: (folder: string) => boolean = () => true,
): Generator<string> {
  const folders = [''];
  for (const folder of folders) {
    const options = { withFileTypes: true, encoding: 'latin1' } as const;
    for (const entry of unlessItThrows(() => readdirSync(onDisk(root, folder), options)) ?? []) {
      const path = folder + entry.name;
      if (!entry.isDirectory()) yield path;
      else if (enters(path)) folders.push(`${path}/`);
    }
  }
}
