import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { stopPrivateEngine } from '../../cli/stack/docker';
import { engineSettings } from './global-setup';
import { Stack } from './stack';

export default async function tearDown() {
  const homes = join(process.env.TEST_FOLDER, 'homes');
  for (const name of existsSync(homes) ? readdirSync(homes) : []) await new Stack(name).destroy();
  await stopPrivateEngine(engineSettings().home);

  if (process.env.KEEP_TEST_DATA) console.log(`The tests' logs and data are in ${process.env.TEST_FOLDER}`);
  else rmSync(process.env.TEST_FOLDER, { recursive: true, force: true });
}
