import { PROMPT_FILE } from '../../images/layout';
import type { Agent } from './agent';

/** Runs the prompt as a bash script, for work that needs no model. */
export const command: Agent = {
  // Bash reads what a Windows editor adds as part of the commands. A script with mixed line ends means them.
  prompt: ({ spec: { prompt } }) =>
    (/(?<!\r)\n/.test(prompt) ? prompt : prompt.replaceAll('\r\n', '\n')).replace(/^\uFEFF/, ''),
  launch: () => ({ command: ['bash', PROMPT_FILE], env: {}, promptOnStdin: false }),
  read: (stream, text) => [{ type: 'output', text, data: { stream } }],
};
