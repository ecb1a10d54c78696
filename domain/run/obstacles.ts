// What stood in the way of a run that failed. Its message says so, since one notice is lost in a long log.
import { shorten, someOf } from '../common/text';
import { INSTALL_FAILED } from '../sandbox/failed-install';
import { type Failure, failure, type FailureCode } from './failure';

export interface Obstacles {
  /** Each as the rule that would allow it. */
  refusedHosts: string[];
  /** A sentence for each version or install that the repository asks for, and did not get. */
  misfits: string[];
}

export interface Hindrance extends Obstacles {
  /** The end of the run's output. */
  lastLines: string[];
}

export const LAST_LINES = 60;

const MAX_NAMED_HOSTS = 10;
const MAX_NAMED_MISFITS = 5;
const MAX_MISFIT_LENGTH = 300;
const REFUSED = 'It was refused connections to';

/** How package managers and shells report a cause. The first that fits gives the advice. */
const SYMPTOMS: [RegExp, string][] = [
  [
    /code EINTEGRITY|ERR_PNPM_TARBALL_INTEGRITY|Integrity check failed for|YN0018|does not have the hash that/,
    'A download did not match its checksum. Check the registry, and the lockfile or `packageManager` that holds the checksum.',
  ],
  [
    /can only install packages when your package\.json and|ERR_PNPM_(OUTDATED_LOCKFILE|LOCKFILE_CONFIG_MISMATCH)|Your lockfile needs to be updated|YN0028/,
    'The lockfile does not match package.json. Update it, and commit it.',
  ],
  [
    /npm (error|ERR!) code EBAD(DEV)?ENGINES?|ERR_PNPM_UNSUPPORTED_ENGINE|^error .*The engine "\w+" is incompatible/,
    'A package needs another version of Node.js or of its package manager. Name one that fits in .nvmrc or `packageManager`.',
  ],
  [
    /npm (error|ERR!) code (E40[134]|ETARGET)|ERR_PNPM_(FETCH_40[14]|NO_MATCHING_VERSION)/,
    'A package could not be had from its registry. Check its name and version, and that the registry serves it to the sandbox.',
  ],
  [
    /sudo: (command )?not found|: Read-only file system|EROFS: read-only|^E: .*(are you root|Read-only file system|Permission denied)/,
    "A sandbox has no root user, and can write only to its checkout, its home and /tmp. Put system packages in an image of the project's own.",
  ],
];

/** As bash and dash word it. */
const NOT_FOUND = /: ([\w.@+-]{1,60}): (?:command )?not found$/;

/** These may come of a missing download or a wrong version, but their own advice stands. */
const ALSO_HINDERED: FailureCode[] = ['timeout', 'idle_timeout', 'agent_error', 'no_result'];

/** The failure of a script, with the advice that fits its likely cause. */
export function blamedFailure(
  code: 'command_failed' | 'setup_failed',
  cause: string,
  hindrance?: Hindrance,
): Failure {
  if (!hindrance) return failure(code, cause);
  const { refusedHosts, misfits, lastLines } = hindrance;
  const advice = [
    ...describe(hindrance),
    symptomIn(lastLines, cause),
    refusedHosts.length > 0 && "If it needs those hosts, add them to the project's allowed hosts.",
    misfits.some((misfit) => !misfit.startsWith(INSTALL_FAILED)) &&
      'If it needs those versions, give the project an image that has them.',
  ].filter(Boolean);
  if (advice.length === 0) return failure(code, cause);
  return failure(code, cause, [...advice, 'Its log has the details.'].join(' '));
}

export function withObstacles(fault: Failure, obstacles?: Obstacles): Failure {
  if (!obstacles || !ALSO_HINDERED.includes(fault.code)) return fault;
  return { ...fault, message: [fault.message, ...describe(obstacles)].join(' ') };
}

/** Only of a script's failure, since the message of another may quote an agent. */
export function refusedHostsIn({ code, message }: Failure): string[] {
  if (code !== 'command_failed' && code !== 'setup_failed') return [];
  return new RegExp(`${REFUSED} (.+?)( and \\d+ more)?\\. `).exec(message)?.[1]?.split(', ') ?? [];
}

function describe({ refusedHosts, misfits }: Obstacles): string[] {
  const hosts = someOf(refusedHosts.slice(0, MAX_NAMED_HOSTS), refusedHosts.length);
  return [
    ...(hosts ? [`${REFUSED} ${hosts}.`] : []),
    ...misfits.slice(0, MAX_NAMED_MISFITS).map((misfit) => shorten(misfit, MAX_MISFIT_LENGTH)),
  ];
}

function symptomIn(lastLines: string[], cause: string): string | undefined {
  const lines = lastLines.map((line) => line.slice(0, 500));
  const known = SYMPTOMS.find(([symptom]) => lines.some((line) => symptom.test(line)));
  if (known) return known[1];

  const program = lines.flatMap((line) => NOT_FOUND.exec(line)?.[1] ?? []).at(-1);
  return program && /code 127\b/.test(cause)
    ? `The sandbox has no program ${program}. Add it to the repository's dependencies, or install it in the project's setup.`
    : undefined;
}
