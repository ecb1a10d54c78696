import { join } from 'node:path';
import { git } from '../../integrations/git/command';
import { PACKAGE_ROOT } from '../../server/settings';

/** Makes a repository of a folder in examples/, with one commit on `main`. It is bare, so that Runtree can push to it. */
export async function makeExampleRepository(
  example: string,
  folder: string,
  message: string,
): Promise<string> {
  await git(['init', '--bare', '--initial-branch=main', folder]);
  const here = [
    ...['--git-dir', folder, '--work-tree', join(PACKAGE_ROOT, 'examples', example)],
    ...['-c', 'user.name=Runtree', '-c', 'user.email=runtree@localhost'],
  ];
  await git([...here, 'add', '--all']);
  await git([...here, 'commit', `--message=${message}`]);
  return folder;
}
