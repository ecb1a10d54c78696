// The settings file that `runtree init` and the web UI write.
import { isSeq } from 'yaml';
import { parseYaml, writeYaml } from '../yaml/parse';
import { CONFIG_PATH, configIn, readConfig } from './config';
import type { Environment } from './environment';

/**
 * The repository's file as it is, or else a new one. That leaves the setup to be detected, so that it keeps
 * following the lockfiles.
 */
export function proposeConfig({ file, setup, verify, offeredImage, offeredNode }: Environment): string {
  if (file) return file.source;
  const hasCommands = Object.keys(verify.value).length > 0;
  const sections = [
    "# Runtree's settings for this repository. Every key is optional, and is otherwise detected.\n",
    '# The commands that show whether the code works. Agents are told to run them.\n' +
      (hasCommands ? writeYaml({ verify: verify.value }) : commentedOut({ verify: { test: 'make test' } })),
    '# A bash script that runs before the work, in place of the detected one.\n' +
      commentedOut({ setup: setup.value.trim() || 'make deps' }),
    offeredNode &&
      `# The newest Node.js that the repository's CI tests with.\n${commentedOut({ toolchains: { node: Number(offeredNode.version) } })}`,
    offeredImage &&
      `# The image of the repository's dev container.\n${commentedOut({ image: offeredImage.image })}`,
  ];
  return sections.filter(Boolean).join('\n');
}

function commentedOut(settings: object): string {
  return writeYaml(settings).replace(/^(?=.)/gm, '# ');
}

/** Adds to the file's `hosts`. Its comments and its line ends stay. Throws if the file has errors. */
export function withHosts(source: string, hosts: string[]): string {
  if (hosts.length === 0) return source;
  const named = configIn({ path: CONFIG_PATH, commit: null, source }).hosts;
  const added = [...new Set(hosts.map((host) => host.toLowerCase()))].filter(
    (host) => !named?.includes(host),
  );
  if (added.length === 0) return source;

  const { document, text } = parseYaml(source);
  const appended = `${text.trimEnd()}\n\n# What a sandbox must reach, beside the package registries.\n${writeYaml({ hosts: added })}`;
  // Appending leaves every other line untouched, but suits neither a file that has the key nor one in braces.
  let edited = appended.trimStart();
  if (!readConfig(edited).config) {
    const list = document.get('hosts');
    if (isSeq(list)) list.items.push(...added.map((host) => document.createNode(host)));
    else document.set('hosts', [...(named ?? []), ...added]);
    edited = document.toString({ lineWidth: 0, flowCollectionPadding: false });
  }
  return source.includes('\r\n') ? edited.replaceAll('\n', '\r\n') : edited;
}
