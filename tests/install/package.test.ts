import { existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT, VERSION } from '../../server/settings';
import { freshCheckout, outputOf } from '../support/checkout';
import { Repo, scratch } from '../support/repo';
import { Stack } from '../support/stack';

const CONSUMER = {
  'package.json': '{ "private": true }',
  'required.cjs': `
    const { RuntreeClient } = require('runtree');
    new RuntreeClient(...process.argv.slice(2)).projects({}).then(({ items }) => console.log(items[0].name));`,
  'typed.mts': `
    import { ApiError, type Run, RuntreeClient } from 'runtree';

    const runtree = new RuntreeClient(process.argv[2], process.argv[3]);
    const [project] = (await runtree.projects({})).items;
    const task = await runtree.createTask({ projectId: project.id, title: 'Greet', agent: 'command', prompt: 'echo hello' });
    const { id }: Run = await runtree.startRun(task.id);
    for await (const event of runtree.followEvents(id, 'normal')) {
      if (typeof event === 'object' && event.type === 'output') console.log(event.text);
    }
    const { status, triggerContext } = await runtree.run(id);
    console.log(status, triggerContext.channel);

    // @ts-expect-error A task needs a prompt.
    await runtree.createTask({ projectId: project.id, title: 'Greet' }).catch((error) => {
      console.log(error instanceof ApiError && error.problem.status);
    });`,
};

/** With the user's own configuration, which names the registry. */
function npm(cwd, ...args) {
  const { PATH, HOME, NODE_EXTRA_CA_CERTS } = process.env;
  return outputOf('npm', args, {
    cwd,
    env: { PATH, HOME, NODE_EXTRA_CA_CERTS, npm_config_prefer_offline: 'true' },
  });
}

async function fromTarball(checkout, consumer) {
  const [{ filename, size, files }] = JSON.parse(await npm(checkout.path, 'pack', '--json'));
  expect(size).toBeLessThan(6_000_000);
  const paths = files.map(({ path }) => path);
  expect(paths).toContain('LICENSE');
  expect(paths.filter((path) => /^tests\/|\.map$|(?<!\.d)\.tsx?$/.test(path))).toEqual([]);

  // What npm built, `npm start` takes as it is.
  const builtAt = () => statSync(join(checkout.path, 'dist/.built')).mtimeMs;
  const before = builtAt();
  await outputOf('scripts/bootstrap', [], { cwd: checkout.path, env: new Stack().env });
  expect(builtAt()).toBe(before);

  await npm(consumer.path, 'install', '--ignore-scripts', join(checkout.path, filename));
}

function fromGit(checkout, consumer) {
  return npm(consumer.path, 'install', `git+file://${checkout.path}`);
}

test.each([
  ['the tarball', fromTarball],
  ['a git URL', fromGit],
])(
  'an install from %s runs the stack, the sample and the web UI, and gives a typed client',
  async (_, install) => {
    const checkout = freshCheckout();
    const consumer = new Repo(scratch()).write(CONSUMER);
    await install(checkout, consumer);
    rmSync(checkout.path, { recursive: true });
    const run = (command, ...args) => outputOf(command, args, { cwd: consumer.path, env: stack.env });

    const command = join(consumer.path, 'node_modules/.bin/runtree');
    await using stack = await new Stack().up(command);
    const { url, token } = stack.admin;
    expect(stack.printed).toMatch(/fix +succeeded.*\n.*proof +succeeded.*\n(.*\n)*.*review +waiting/);
    expect(stack.printed).not.toContain('npm link');
    expect(await run(command, '--version')).toBe(`${VERSION}\n`);
    expect(existsSync(join(consumer.path, 'node_modules/prisma'))).toBe(false);

    const [, script] = /src="(\/assets\/[^"]+)"/.exec(await (await fetch(`${url}/runs`)).text());
    expect((await fetch(url + script)).headers.get('content-type')).toContain('javascript');

    const tools = join(PACKAGE_ROOT, 'node_modules');
    const flags = [
      '--strict',
      '--module',
      'nodenext',
      '--types',
      'node',
      '--typeRoots',
      join(tools, '@types'),
    ];
    await run(join(tools, '.bin/tsc'), ...flags, 'typed.mts');
    expect(await run('node', 'typed.mjs', url, token)).toBe('hello\nsucceeded api\n400\n');
    expect(await run('node', 'required.cjs', url, token)).toBe('sample\n');
  },
  15 * 60_000,
);

test('a global install from git, which npm would leave broken, says what to do instead', async () => {
  const url = `git+file://${freshCheckout().path}`;
  await expect(npm(scratch(), 'install', '--global', '--prefix', scratch(), url)).rejects.toThrow(
    'needs --install-links',
  );
});
