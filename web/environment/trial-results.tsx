import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import type { Trial } from '../../domain/environment/trial';
import { formatDuration } from '../../domain/run/figures';
import { isFinal } from '../../domain/run/status';
import { queries } from '../data/queries';
import { StepButtons } from '../next-steps/step-buttons';
import { FailureText } from '../run/failure-text';
import { ActionButton } from '../ui/action-button';
import { Notice } from '../ui/notice';
import { Loaded } from '../ui/states';
import { StatusBadge, StatusIcon } from '../ui/status';
import { useMay } from '../ui/use-may';

type Allow = (hosts: string[]) => Promise<void>;

export function TrialResults({ runId, allowAndTry }: { runId: string; allowAndTry: Allow }): ReactNode {
  return (
    <div className="space-y-3 border-t p-3">
      <Loaded query={useQuery(queries.trial(runId))}>
        {({ status, failure, setup, verify, refusedHosts }) => (
          <>
            <div role="status" className="flex items-center gap-3">
              <StatusBadge status={status} />
              <Link to={`/runs/${runId}`} className="link">
                Open the log
              </Link>
            </div>
            <ul aria-label="Results" className="space-y-1.5 empty:hidden">
              {[...(setup ? [{ name: 'setup', ...setup }] : []), ...verify].map((result, index) => (
                <Result key={index} {...result} hasEnded={isFinal(status)} />
              ))}
            </ul>
            {verify.length === 0 && (
              <Notice tone="waiting">
                No test was found, so none is tried. Name the commands under verify, in the file below.
              </Notice>
            )}
            {failure && failure.code !== 'command_failed' && (
              <Notice tone="failed">
                <FailureText message={failure.message} />
                <StepButtons steps={failure.nextSteps?.filter((step) => !('add' in step))} />
              </Notice>
            )}
            {isFinal(status) && refusedHosts.length > 0 && (
              <RefusedHosts hosts={refusedHosts} allowAndTry={allowAndTry} />
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}

function Result({
  name,
  command,
  verdict,
  exitCode,
  seconds,
  hasEnded,
}: Trial['verify'][number] & { hasEnded: boolean }): ReactNode {
  const facts = [
    verdict ?? (hasEnded && 'no result'),
    exitCode && `exit code ${exitCode}`,
    seconds && formatDuration(seconds * 1000),
  ];
  return (
    <li className="grid grid-cols-[auto_1fr_auto] items-center gap-x-2 md:grid-cols-[auto_6rem_1fr_auto]">
      <StatusIcon decorative status={verdict && (verdict === 'passed' ? 'succeeded' : 'failed')} />
      <span className="font-medium wrap-anywhere">{name}</span>
      <code
        title={command}
        className="truncate font-mono text-xs text-muted max-md:order-last max-md:col-span-2 max-md:col-start-2"
      >
        {command}
      </code>
      <span className="text-xs text-muted">{facts.filter(Boolean).join(', ')}</span>
    </li>
  );
}

/** None is ticked at first: a test may well have called a host that should stay out of reach. */
function RefusedHosts({ hosts, allowAndTry }: { hosts: string[]; allowAndTry: Allow }): ReactNode {
  const [ticked, setTicked] = useState<string[]>([]);
  const isAdmin = useMay('admin');
  return (
    <Notice tone="waiting">
      <fieldset>
        <legend>
          The sandbox was refused these hosts.{' '}
          {isAdmin ? 'Allow only those that you trust' : 'An admin can allow those that they trust'}, since an
          agent can send your code to any that is allowed.
        </legend>
        {hosts.map((host) => (
          <label key={host} className="mt-1.5 flex items-center gap-2 font-mono text-xs leading-5">
            <input
              type="checkbox"
              className="size-4 shrink-0 accent-primary"
              disabled={!isAdmin}
              checked={ticked.includes(host)}
              onChange={({ target }) =>
                setTicked(hosts.filter((each) => (each === host ? target.checked : ticked.includes(each))))
              }
            />
            {host}
          </label>
        ))}
      </fieldset>
      <ActionButton
        needs="admin"
        className="mt-2.5"
        disabled={ticked.length === 0}
        action={() => allowAndTry(ticked)}
      >
        Allow and try again
      </ActionButton>
    </Notice>
  );
}
