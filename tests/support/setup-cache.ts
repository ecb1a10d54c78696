import { text } from 'node:stream/consumers';
import { SETUPS } from '../../images/layout';

/** Runs a script in the cache's folder of the gateway's volume, and returns the lines that it printed. */
export async function inSetupCache(stack, script) {
  const exec = await stack.gateway.exec({
    Cmd: ['sh', '-c', script],
    WorkingDir: SETUPS,
    AttachStdout: true,
    Tty: true,
  });
  return (await text(await exec.start({ Tty: true }))).split('\r\n').filter(Boolean);
}

export const cachedSetups = (stack) => inSetupCache(stack, 'ls -1');

/** What the script printed, after whatever the setup did if it ran. */
export const outputIn = async (api, project, script) => (await api.start(script, { project })).output();

export const gate = (script, more = '') => `{ kind: gate, run: ${JSON.stringify(script)}, ${more} }`;
