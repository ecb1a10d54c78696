import { useQuery } from '@tanstack/react-query';
import { CircleAlert, CircleCheck, CircleSlash, CircleX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { describeCounts, isFailure, type TestCase } from '../../domain/artifact/test-results';
import type { Run } from '../../domain/run/run';
import { formatDuration, SECOND } from '../format';
import { Button } from '../ui/button';
import { CodeBox } from '../ui/code';
import { testsQuery } from './queries';

const FIRST_ROWS = 20;
const MORE_ROWS = 500;

const RESULTS = {
  failed: { label: 'Failed', icon: CircleX, colour: 'text-failed' },
  error: { label: 'Error', icon: CircleX, colour: 'text-failed' },
  flaky: { label: 'Flaky', icon: CircleAlert, colour: 'text-waiting' },
  skipped: { label: 'Skipped', icon: CircleSlash, colour: 'text-muted' },
  passed: { label: 'Passed', icon: CircleCheck, colour: 'text-succeeded' },
};

/** If `brief`, it begins with only the tests that failed or were flaky. */
export function TestTable({ run, brief }: { run: Run; brief: boolean }): ReactNode {
  const [limit, setLimit] = useState(FIRST_ROWS);
  const { data, error, isFetching } = useQuery(testsQuery(run, limit));
  if (!data) return error && <p className="text-failed">The tests could not be read. {error.message}</p>;
  const total = Object.values(data.counts).reduce((sum, count) => sum + count, 0);
  if (total === 0) return null;

  const rows =
    brief && limit === FIRST_ROWS ? data.items.filter((test) => isFailure(test) || test.flaky) : data.items;
  const summary = `Tests: ${describeCounts(data.counts)}`;
  return (
    <div className="space-y-1">
      <div className="flex flex-wrap items-center justify-between gap-x-2">
        <p className="font-medium">{summary}</p>
        {rows.length < total && (
          <Button tone="quiet" busy={isFetching} onClick={() => setLimit(limit + MORE_ROWS)}>
            {total > limit + MORE_ROWS ? 'Show more tests' : 'Show all tests'}
          </Button>
        )}
      </div>
      {rows.length > 0 && (
        <table aria-label={summary} className="w-full table-fixed text-left">
          <thead className="text-xs text-muted *:*:pb-1 *:*:font-normal">
            <tr>
              <th className="w-21">Result</th>
              <th>Test</th>
              <th className="w-16 text-right @max-md:hidden">Time</th>
            </tr>
          </thead>
          <tbody>
            {rows.map((test, index) => (
              <TestRow key={index} test={test} />
            ))}
          </tbody>
        </table>
      )}
    </div>
  );
}

function TestRow({ test }: { test: TestCase }): ReactNode {
  const { suite, name, message, details, seconds } = test;
  const { label, icon: Icon, colour } = RESULTS[test.flaky ? 'flaky' : test.status];
  return (
    <tr className="border-t align-top *:py-1.5">
      <td className={colour}>
        <span className="flex items-center gap-1">
          <Icon size={14} className="shrink-0" />
          {label}
        </span>
      </td>
      <td className="wrap-anywhere">
        {suite && <span className="text-muted">{suite} › </span>}
        {name}
        {details && details !== message ? (
          <details className="space-y-1">
            <summary className="py-0.5 font-mono text-xs leading-5 text-muted">{message}</summary>
            <CodeBox>{details}</CodeBox>
          </details>
        ) : (
          message && <p className="font-mono text-xs leading-5 text-muted">{message}</p>
        )}
      </td>
      <td className="text-right text-muted tabular-nums @max-md:hidden">
        {seconds !== null && formatDuration(seconds * SECOND)}
      </td>
    </tr>
  );
}
