// A trial is an ordinary run without a model, whose script runs each command of `verify`.
import { z } from 'zod';
import { Id } from '../common/shapes';
import { document, shellWord } from '../common/text';
import { Failure } from '../run/failure';
import type { Run } from '../run/run';
import { RunStatus } from '../run/status';
import { asScript, type Verify } from '../sandbox/environment';
import { INSTALL_FAILED } from '../sandbox/failed-install';
import { MAX_CONFIG_BYTES } from './config';
import { StartQuery } from './environment';

export const TRIAL_TITLE = 'Try the setup and the tests';

const ConfigText = document(MAX_CONFIG_BYTES).describe('The text of a .runtree/config.yaml');

export const TrialInput = StartQuery.extend({
  config: ConfigText.optional().describe("A draft to try in place of the repository's settings file"),
}).meta({ id: 'TrialInput' });
export type TrialInput = z.infer<typeof TrialInput>;

export const ConfigInput = z.strictObject({ config: ConfigText }).meta({ id: 'ConfigInput' });

const Command = z.object({ name: z.string(), command: z.string() });
const Result = z.object({ exitCode: z.int(), seconds: z.int() });

/** What a trial's run holds as its inputs. A list, since Postgres sorts an object's keys. */
const TrialInputs = z.object({ setup: z.string(), verify: z.array(Command) });

const Verdict = z
  .enum(['passed', 'failed'])
  .nullable()
  .describe('Null until the run ends, or if it did not get through this');

export const Trial = z
  .object({
    runId: Id,
    status: RunStatus,
    failure: Failure.nullable(),
    setup: z.object({ command: z.string(), verdict: Verdict }).nullable(),
    verify: z.array(Command.extend({ verdict: Verdict, ...Result.partial().shape })),
    refusedHosts: z.array(z.string()),
  })
  .meta({ id: 'Trial' });
export type Trial = z.infer<typeof Trial>;

export function trialInputs(setup: string, verify: Verify): z.infer<typeof TrialInputs> {
  return { setup, verify: Object.entries(verify).map(([name, command]) => ({ name, command })) };
}

/** Each command runs as a gate's would. The results are written after each, so that a timeout keeps the earlier ones. */
export function trialScript(verify: Verify): string {
  const calls = Object.entries(verify).map(
    ([name, command]) => `try ${shellWord(name)} ${shellWord(asScript(command))}`,
  );
  return `results='' status=0
echo '{}' > "$RUNTREE_OUTPUT"
try() {
  local began=$SECONDS code=0
  printf 'Trying %s: %s\\n' "$1" "$2"
  bash -eo pipefail -c -- "$2" < /dev/null || { code=$? status=1; }
  echo "$1 exited with code $code"
  results+=",\\"$1\\":{\\"exitCode\\":$code,\\"seconds\\":$((SECONDS - began))}"
  echo "{\${results#,}}" > "$RUNTREE_OUTPUT"
}
${calls.join('\n')}
exit $status
`;
}

/** Undefined for a run that is no trial. */
export function trialOf(
  run: Run,
  { refusedHosts, misfits }: Record<'refusedHosts' | 'misfits', string[]>,
): Trial | undefined {
  const tried = TrialInputs.safeParse(run.input.inputs).data;
  if (!tried) return undefined;
  const { id: runId, status, failure } = run;
  const written = z.record(z.string(), Result).safeParse(run.output).data;
  const results = new Map(Object.entries(written ?? {}));
  // The setup goes on after an install that has no lockfile has failed.
  const hasFailed =
    failure?.code === 'setup_failed' || misfits.some((text) => text.startsWith(INSTALL_FAILED));
  const setupVerdict = hasFailed ? 'failed' : written ? 'passed' : null;
  return {
    runId,
    status,
    failure,
    setup: tried.setup.trim() ? { command: tried.setup, verdict: setupVerdict } : null,
    verify: tried.verify.map((command) => {
      const result = results.get(command.name);
      return {
        ...command,
        ...result,
        verdict: result ? (result.exitCode === 0 ? 'passed' : 'failed') : null,
      };
    }),
    refusedHosts,
  };
}
