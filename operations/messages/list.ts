import type { Page } from '../../domain/common/page';
import type { Scope } from '../../domain/common/shapes';
import type { Message, MessageQuery } from '../../domain/run/message';
import { selectMessages } from '../../store/messages';
import { readRun } from '../../store/runs';
import type { Services } from '../services';

export async function listMessages(
  { db }: Services,
  scope: Scope,
  runId: string,
  query: MessageQuery,
): Promise<Page<Message>> {
  return selectMessages(db, await readRun(db, scope, runId), query);
}
