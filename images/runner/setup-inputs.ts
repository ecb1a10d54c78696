// The inputs of a setup script. Nothing shows which of them the script read, so its cached result depends on all.
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Job } from '../../domain/sandbox/sandbox';
import { AGENT_HOME, ATTACHMENTS, CANDIDATES, CHECKOUT, JOB_FILE, SETUP_FILE, WORK } from '../layout';
import { digestOf, listFiles } from './footprint';
import { gitIn } from './git';

const JOB_FOLDER = dirname(JOB_FILE);
const MENTION = `RUNTREE_[A-Z_]*|${JOB_FOLDER}`;

export interface SetupInputs {
  script: string;
  env: Record<string, string>;
  /** Why no other run can have the same inputs. */
  whyUnique?: string;
}

/** A setup gets only the `RUNTREE_` variables that it or the checkout names. With all of them, no two setups would match. */
export async function gatherInputs(job: Job): Promise<SetupInputs> {
  const script = readFileSync(SETUP_FILE, 'utf8');
  const own = Object.entries(job.env).filter(([name]) => !isRunVariable(name));
  const texts = [
    script,
    ...own.map(([, value]) => value),
    ...(await Promise.all(repositoriesOf(job).map(mentionsIn))),
  ];
  const mentions = [...new Set(texts.join('\n').match(new RegExp(MENTION, 'g')))];
  const env = Object.fromEntries(
    Object.entries(job.env).filter(
      ([name]) => !isRunVariable(name) || mentions.some((mention) => name.startsWith(mention)),
    ),
  );

  if (job.hasServices) return { script, env, whyUnique: "it may have changed the run's services." };
  const unique = 'RUNTREE_RUN_ID' in env ? 'RUNTREE_RUN_ID' : mentions.find((text) => text === JOB_FOLDER);
  return {
    script,
    env,
    whyUnique: unique && `it or the checkout names ${unique}, which differs from run to run.`,
  };
}

/** A hash of the checkout with git's state, the variables, and the other files that differ between runs. */
export function inputsDigest(job: Job, { env }: SetupInputs): string {
  const variables = Object.entries(env).filter(([name]) => isRunVariable(name));
  const namedFiles = variables.map(([, value]) => value).filter((value) => value.startsWith(`${WORK}/`));
  const files = digestOf(listFiles([AGENT_HOME, ATTACHMENTS, CANDIDATES, ...namedFiles]));
  return hash(
    'sha256',
    JSON.stringify([
      job.startCommit,
      job.originCommit,
      job.branch,
      job.history?.digest,
      job.submodules,
      variables,
      files,
    ]),
  );
}

export function repositoriesOf({ submodules }: Job): string[] {
  return [CHECKOUT, ...submodules.map(({ path }) => join(CHECKOUT, path))];
}

function isRunVariable(name: string): boolean {
  return name.startsWith('RUNTREE_');
}

async function mentionsIn(repository: string): Promise<string> {
  return (await gitIn(repository).ask('grep', '--text', '--only-matching', '-h', '-E', MENTION)) ?? '';
}
