// A row that runs on other files than the change's may well fail. Nobody has to mend its script.
import { failure } from '../run/failure';
import type { Run } from '../run/run';
import type { RunEnd } from '../run/stored';
import { HUNK_ROW, ROWS } from './rows';

/** How a row ends, given how its command did. Any other run's end stays as it is. */
export function endOfRow<End extends RunEnd>(
  { nodeId, input }: Pick<Run, 'nodeId' | 'input'>,
  end: End,
): End {
  if (!input.row || end.failure?.code !== 'command_failed') return end;
  const meaning = (outcome: string, cause: string): End => ({
    ...end,
    outcome,
    failure: failure('command_failed', cause, 'The gate above this row says what follows from that.'),
  });
  if (nodeId === ROWS.oldCode) {
    return meaning('expected', 'The tests fail without the change, as they should');
  }
  if (nodeId?.startsWith(HUNK_ROW)) {
    return meaning('expected', 'The tests fail without this hunk, as they should');
  }
  if (nodeId === ROWS.oldTests) {
    return meaning('failed', 'The command fails with the old tests on the new code');
  }
  return nodeId === ROWS.old ? meaning('failed', 'The command failed before the change') : end;
}
