// The settings that are overruled are in the conformance run.
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { agents } from '../../activities/agents';
import { DEFAULT_LIMITS } from '../../domain/sandbox/limits';
import { judge } from '../../domain/run/verdict';
import { PACKAGE_ROOT } from '../../server/settings';
import { bash, say } from '../support/model';
import { makeRepo } from '../support/repo';
import { webServer } from '../support/web-server';
import { prepare, setupOf } from './conformance';
import { claudeResult, turn } from './sessions';

test.each([
  ['claude', '.claude/settings.json', { permissions: { deny: ['Bash(touch:*)'] } }, 'permissions'],
  ['opencode', 'opencode.json', { permission: { bash: 'deny' } }, 'permission'],
])('%s fails when %s denies its tool, and names the setting', async (agent, file, settings, name) => {
  await using bench = await prepare(setupOf(agent), [bash('touch b.txt'), say('I could not')]);
  const project = await bench.api.project(makeRepo({ [file]: JSON.stringify(settings) }).path);

  const { failure } = await (await bench.start('Make a file', project)).finished();

  expect(failure).toEqual({
    code: 'tools_refused',
    message: expect.stringMatching(`setting ${name} .*${file}`),
  });
});

describe('a refusal in the stream', () => {
  const init = (tools) => ({ type: 'system', subtype: 'init', session_id: 'session', model: 'model', tools });
  const result = (fields) => claudeResult({ result: 'Done', usage: { input_tokens: 9 }, ...fields });
  const denied = (name, content) => [
    turn('user', { type: 'tool_result', tool_use_id: '1', is_error: true, content }),
    result({ permission_denials: [{ tool_name: name, tool_use_id: '1' }] }),
  ];

  test.each([
    ['claude', 'permissions.deny or agent', [init(['Read', 'Edit', 'Write']), result()]],
    ['claude', 'hooks', denied('Bash', 'PreToolUse:Bash hook error: no permission')],
    ['claude', 'hooks', [result({ result: '', terminal_reason: 'hook_stopped' })]],
    ['claude', 'hooks', [result({ result: 'UserPromptSubmit operation blocked by hook:\nno', usage: {} })]],
    ['qwen', 'permissions.deny or tools', [init(['read_file', 'edit']), result()]],
    [
      'qwen',
      'permissions',
      denied('write_file', 'This "write_file" invocation was denied by permission rules.'),
    ],
  ])('of %s names %s, and fails only a run that changed nothing', (agent, setting, lines) => {
    const reader = agents[agent].reader();
    const events = lines.flatMap((line) => reader.read(JSON.stringify(line)));
    const { text, data } = events.at(-1);
    const evidence = {
      spec: { agent, limits: DEFAULT_LIMITS },
      exit: { exitCode: 0 },
      runnerExit: { reason: 'exited' },
      result: { ...data, text },
    };
    const naming = expect.stringContaining(`setting ${setting} in the repository's .${agent}/settings.json`);

    expect(events).toContainEqual({ type: 'error', text: naming });
    expect(judge({ ...evidence, changed: false })).toEqual({ code: 'tools_refused', message: naming });
    expect(judge({ ...evidence, changed: true })).toBeNull();
  });
});

const SETTINGS = '{\n  // Ours\n  "username": "before"\n}\n';
const edit = (file) => `sed s/before/after/ ${file} > /tmp/edited && cp /tmp/edited ${file}`;

test("an agent's edit of Qwen Code's settings is kept without what the CLI adds", async () => {
  const file = '.qwen/settings.json';
  await using bench = await prepare(setupOf('qwen'), [bash(edit(file)), say('Done')]);
  const repo = makeRepo({ [file]: SETTINGS });

  const run = await bench.start('Rename', await bench.api.project(repo.path));

  expect(await run.finished()).toMatchObject({ failure: null, changes: { files: 1 } });
  expect(repo.patched(await run.diff()).read(file)).toBe(SETTINGS.replace('before', 'after'));
});

/** An npm registry with opencode's kit for plugins, at the version of the pinned CLI. */
async function kitRegistry() {
  const [, version] = /opencode-ai@(\S+)/.exec(
    readFileSync(join(PACKAGE_ROOT, 'images/node/Dockerfile'), 'utf8'),
  );
  const manifest = { name: '@opencode-ai/plugin', version };
  const archive = pack();
  archive.entry({ name: 'package/package.json' }, JSON.stringify(manifest));
  archive.finalize();
  const tarball = gzipSync(await buffer(archive));
  const server = await webServer('http', ({ url }) => {
    const dist = { tarball: `${server.url}/kit.tgz`, shasum: hash('sha1', tarball) };
    return url.endsWith('.tgz')
      ? tarball
      : JSON.stringify({ ...manifest, versions: { [version]: { ...manifest, dist } } });
  });
  return server;
}

test("an agent's edit of opencode's settings is kept without what the CLI adds or installs", async () => {
  const file = '.opencode/opencode.jsonc';
  const installed = 'until [ -e .opencode/package-lock.json ]; do sleep 0.1; done';
  await using registry = await kitRegistry();
  await using bench = await prepare(setupOf('opencode'), [bash(`${installed}; ${edit(file)}`), say('Done')]);
  const repo = makeRepo({
    [file]: SETTINGS,
    '.opencode/package.json': '{}',
    '.opencode/.gitignore': 'notes\n',
    '.opencode/.npmrc': `registry=${registry.url}\n`,
  });
  const project = await bench.api.project(repo.path, { allowedHosts: [registry.host] });

  const run = await bench.start('Rename', project);

  expect(await run.finished()).toMatchObject({ failure: null, changes: { files: 1 } });
  expect(registry.connections).toBeGreaterThan(0);
  expect(repo.patched(await run.diff()).read(file)).toBe(SETTINGS.replace('before', 'after'));
});
