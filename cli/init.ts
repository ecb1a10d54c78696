// `runtree init`: shows what a sandbox would get, tries it, and writes the repository's settings file.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { shellWord } from '../domain/common/text';
import { CONFIG_PATH, CONFIG_PATHS, MAX_CONFIG_BYTES } from '../domain/environment/config';
import { itemsOf, WHAT_CONSENT_MEANS } from '../domain/environment/consent';
import type { Environment, StartQuery } from '../domain/environment/environment';
import { proposeConfig, withHosts } from '../domain/environment/proposal';
import type { Trial } from '../domain/environment/trial';
import type { Verbosity } from '../domain/run/event';
import { askGit, checkoutRoot } from './checkout/git';
import { describeEnvironment, describeTrial } from './environment-views';
import { EXIT } from './exit';
import { readBytes } from './input';
import { printable } from './output';
import { shortId } from './render';
import type { Session } from './session';
import { chooseSource, type SourceFlags } from './source';
import { detachOnInterrupt, watchRun } from './watch';

export interface InitFlags extends SourceFlags {
  allowHost?: string[];
  verbose?: true;
}

export async function init(session: Session, flags: InitFlags): Promise<void> {
  const { client, out } = session;
  const { projectId, snapshotId } = await chooseSource(session, flags);
  const start = { ref: flags.ref, snapshotId };
  const mayAsk = !out.json && process.stdin.isTTY && (await client.me()).role === 'admin';
  const allowed: string[] = [];
  const allow = async (hosts: string[]): Promise<void> => {
    if (hosts.length > 0) await client.call('POST /projects/:id/consent', projectId, { hosts });
    allowed.push(...hosts);
  };

  await allow(flags.allowHost ?? []);
  const environment = await client.call('GET /projects/:id/environment', projectId, start);
  out.note(`\n${describeEnvironment(environment, out.paint)}\n`);
  if (mayAsk && itemsOf(environment.needsConsent).length > 0) {
    const answer = await ask(`${WHAT_CONSENT_MEANS} Allow them? [y/N] `);
    if (/^y(es)?$/i.test(answer)) {
      await client.call('POST /projects/:id/consent', projectId, environment.needsConsent);
    }
  }

  // One host often redirects to another, which shows only once the first is allowed.
  let trial: Trial;
  let chosen: string[];
  do {
    trial = await runTrial(session, projectId, start, flags.verbose ? 'normal' : 'quiet');
    const { refusedHosts } = trial;
    if (refusedHosts.length > 0) out.note(describeRefused(refusedHosts));
    chosen = mayAsk && refusedHosts.length > 0 ? await chooseHosts(refusedHosts) : [];
    await allow(chosen);
  } while (chosen.length > 0);

  if (trial.refusedHosts.length > 0) {
    const again = [...sourceWords(flags), ...trial.refusedHosts.flatMap((host) => ['--allow-host', host])];
    out.note(
      `An admin can allow those that you trust, and try again:\n  runtree init ${printable(again.map(shellWord).join(' '))}`,
    );
  }
  const { offeredNode: offer } = environment;
  if (offer && trial.status === 'failed') {
    out.note(
      `${printable(offer.path)} tests with Node.js ${offer.version} at most. To use it, put \`toolchains: { node: ${offer.version} }\` in ${CONFIG_PATH}, and try again.`,
    );
  }
  const file = snapshotId ? await writeConfig(environment, allowed) : printedConfig(environment, allowed);
  out.result({ environment, trial, config: file.config, path: file.path }, () => `\n${file.said}`);
  process.exitCode =
    trial.status === 'succeeded' && trial.setup?.verdict !== 'failed'
      ? 0
      : trial.status === 'cancelled'
        ? EXIT.cancelled
        : EXIT.failed;
}

async function runTrial(
  session: Session,
  projectId: string,
  start: StartQuery,
  verbosity: Verbosity,
): Promise<Trial> {
  const { client, out } = session;
  const run = await client.call('POST /projects/:id/trials', projectId, start);
  out.note(`Trying it in a sandbox, without a model, as run ${shortId(run)}.`);
  detachOnInterrupt(run, out);
  // The refused hosts follow in one list.
  await watchRun(session, run, verbosity, ({ data }) => !('refusedHost' in data));
  process.removeAllListeners('SIGINT');
  const trial = await client.call('GET /runs/:id/trial', run.id);
  out.note(`\n${describeTrial(trial, out.paint)}`);
  return trial;
}

function describeRefused(hosts: string[]): string {
  const lines = hosts.map((host, index) => `  ${index + 1}. ${printable(host)}`);
  return `\nThe sandbox was refused these hosts. An agent can send your code to any that you allow.\n${lines.join('\n')}`;
}

async function chooseHosts(hosts: string[]): Promise<string[]> {
  for (;;) {
    const answer = await ask('Allow which, and try again? [all, numbers, or Enter for none] ');
    if (/^a(ll)?$/i.test(answer)) return hosts;
    if (/^(no?|none)?$/i.test(answer)) return [];
    const chosen = answer.split(/[\s,]+/).map((number) => hosts[Number(number) - 1]);
    if (chosen.every((host) => host !== undefined)) return chosen;
  }
}

async function ask(question: string): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  terminal.on('SIGINT', () => process.exit(EXIT.detached));
  // The end of the input means no.
  const ended = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  try {
    return (await Promise.race([terminal.question(question).catch(() => ''), ended])).trim();
  } finally {
    terminal.close();
  }
}

function sourceWords({ project, repo, ref, include = [] }: SourceFlags): string[] {
  const given = Object.entries({ project, repo, ref }).flatMap(([flag, value]) =>
    value ? [`--${flag}`, value] : [],
  );
  return [...given, ...include.flatMap((glob) => ['--include', glob])];
}

interface Outcome {
  config: string;
  /** Null if the file was only printed. */
  path: string | null;
  said: string;
}

function printedConfig(environment: Environment, hosts: string[]): Outcome {
  const config = withHosts(proposeConfig(environment), hosts);
  const path = environment.file?.path ?? CONFIG_PATH;
  const said =
    config === environment.file?.source
      ? `${path} needs no change.`
      : `Commit this as ${path}:\n\n${printable(config).trimEnd()}`;
  return { config, path: null, said };
}

/** Builds on the file as it is now, since it may have been edited during the trial. */
async function writeConfig(environment: Environment, hosts: string[]): Promise<Outcome> {
  const root = checkoutRoot('');
  const existing = CONFIG_PATHS.find((each) => existsSync(join(root, each)));
  const path = existing ?? CONFIG_PATH;
  const before = existing && (await readBytes(join(root, path), MAX_CONFIG_BYTES)).toString();
  const config = withHosts(before ?? proposeConfig(environment), hosts);
  if (config !== before) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), config);
  }
  const isIgnored = askGit(root, ['check-ignore', '--quiet', path]) !== undefined;
  const done = config === before ? `${path} stays as it is.` : `Wrote ${path}.`;
  const next = isIgnored
    ? ' Git ignores it, so no run will see it: mend .gitignore.'
    : config === before
      ? ''
      : ' Commit it, so that every run has it.';
  return { config, path, said: done + next };
}
