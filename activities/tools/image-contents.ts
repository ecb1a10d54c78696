// Which programs an image has, and at which versions.
import { awakeTimeout } from '../../domain/common/awake-time';
import { ignore } from '../containers/engine';
import { CommandFailed, runOneOff } from '../containers/one-off';
import type { ToolContext } from './fetching';

const LIMIT_MS = 120_000;
const BAD_REQUEST = 400;

const VERSION_COMMANDS: Record<string, string> = {
  glibc: 'getconf GNU_LIBC_VERSION || ldd --version | grep -iE "glibc|gnu libc"',
  node: 'node --version',
  python: 'python3 --version',
  rust: 'rustc --version',
  go: 'go version',
  dotnet: 'dotnet --version',
  java: 'javac -version 2>&1',
};

/** By the image's id and the script. */
const answers = new Map<string, string>();

export interface Contents {
  env: Record<string, string>;
  /** For each name that the image has, its version. That is empty for a name without a row in the table above. */
  found: Map<string, string>;
}

/** Each name is a row of the table above, or a program. An image whose shell does not start has none of them. */
export async function readContents(context: ToolContext, image: string, names: string[]): Promise<Contents> {
  const { engine, signal } = context;
  const { Id, Config } = await engine.docker.getImage(image).inspect();
  const variables = (Config.Env as string[] | null) ?? [];
  const env = Object.fromEntries(variables.map((each) => each.split(/=(.*)/s, 2) as [string, string]));
  if (names.length === 0) return { env, found: new Map() };

  const script = names
    .map(
      (name) =>
        `if it=$(${VERSION_COMMANDS[name] ?? `command -v ${name} >/dev/null`}); then echo ${name} $it; fi`,
    )
    .join('\n');
  const limited = AbortSignal.any([signal, awakeTimeout(LIMIT_MS)]);
  const printed =
    answers.get(Id + script) ??
    (await runOneOff(engine, { image: Id, command: ['sh', '-c', script] }, limited).catch((error: unknown) =>
      error instanceof CommandFailed ? undefined : ignore(BAD_REQUEST)(error),
    ));
  if (printed !== undefined) answers.set(Id + script, printed);

  const lines = (printed ?? '').split('\n').filter(Boolean);
  return {
    env,
    found: new Map(lines.map((line) => [line.split(' ')[0] ?? '', /\d+(\.\d+){1,2}/.exec(line)?.[0] ?? ''])),
  };
}
