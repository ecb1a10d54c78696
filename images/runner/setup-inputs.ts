// What a setup is given. Nothing tells which of it a script looked at, so a result depends on all of it.
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Job } from '../../domain/sandbox/sandbox';
import { AGENT_HOME, ATTACHMENTS, CANDIDATES, CHECKOUT, JOB_FILE, SETUP_FILE, WORK } from '../layout';
import { digestOf, listFiles } from './footprint';
import { gitIn } from './git';

const JOB_FOLDER = dirname(JOB_FILE);
const MENTION = `RUNTREE_[A-Z_]*|${JOB_FOLDER}`;
const NO_MATCH = 1;

export interface SetupInputs {
  script: string;
  env: Record<string, string>;
  /** Why no other run can have the same inputs. */
  whyUnique?: string;
}

/** It gets only those of the run's own variables that it or the checkout names. With all, no two setups would be alike. */
export async function gatherInputs(job: Job): Promise<SetupInputs> {
  const script = readFileSync(SETUP_FILE, 'utf8');
  const own = Object.entries(job.env).filter(([name]) => !isRunVariable(name));
  const texts = [
    script,
    ...own.map(([, value]) => value),
    ...(await Promise.all(repositoriesOf(job).map(grep))),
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

/** Of the checkout with git's state, the variables, and the other files that differ between runs. */
export function inputsDigest(job: Job, { env }: SetupInputs): string {
  const variables = Object.entries(env).filter(([name]) => isRunVariable(name));
  const namedFiles = variables.map(([, value]) => value).filter((value) => value.startsWith(`${WORK}/`));
  const files = digestOf(listFiles([AGENT_HOME, ATTACHMENTS, CANDIDATES, ...namedFiles]));
  return hash(
    'sha256',
    JSON.stringify([job.startCommit, job.originCommit, job.branch, job.submodules, variables, files]),
  );
}

export function repositoriesOf({ submodules }: Job): string[] {
  return [CHECKOUT, ...submodules.map(({ path }) => join(CHECKOUT, path))];
}

function isRunVariable(name: string): boolean {
  return name.startsWith('RUNTREE_');
}

async function grep(repository: string): Promise<string> {
  return gitIn(repository)('grep', '--text', '--only-matching', '-h', '-E', MENTION).catch(
    (error: unknown) => {
      if ((error as { code?: unknown }).code !== NO_MATCH) throw error;
      return '';
    },
  );
}
