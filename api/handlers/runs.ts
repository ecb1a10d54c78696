import { Readable } from 'node:stream';
import { requirePerson } from '../../domain/people/people';
import { usageCsv } from '../../domain/usage/csv';
import { cancelRun } from '../../operations/runs/cancel';
import { deleteRun } from '../../operations/runs/delete';
import { followChanges } from '../../operations/runs/follow-changes';
import { changePriority } from '../../operations/runs/queue';
import { getRun, getTree, listLeftAside, listRuns } from '../../operations/runs/read';
import { followEvents, listEvents, readLogText } from '../../operations/runs/read-events';
import { followUp } from '../../operations/successors/follow-up';
import { replayRun } from '../../operations/successors/replay';
import { republish } from '../../operations/successors/republish';
import { restartRun } from '../../operations/successors/restart';
import { reportUsage } from '../../operations/usage/report';
import { decide } from '../../operations/workflows/decide';
import { sendSignal } from '../../operations/workflows/send-signal';
import { encodeChanges, encodeLogUpdate, eventStream, lastEventId } from '../event-stream';
import type { runRoutes } from '../routes/runs';
import type { Handlers } from './handler';

export const runHandlers: Handlers<typeof runRoutes> = {
  'GET /runs': ({ services, actor, query }) => listRuns(services, actor, query),
  'GET /runs/:id': ({ services, actor, id }) => getRun(services, actor, id),
  'DELETE /runs/:id': ({ services, actor, id }) => deleteRun(services, actor, id),
  'GET /runs/:id/events': ({ services, actor, id, query }) => listEvents(services, actor, id, query),
  'GET /runs/:id/events/stream': ({ services, actor, id, query, request }) =>
    eventStream(
      followEvents(services, actor, id, { ...query, after: lastEventId(request) ?? query.after }),
      encodeLogUpdate,
    ),
  'GET /runs/:id/left-aside': ({ services, actor, id }) => listLeftAside(services, actor, id),
  'POST /runs/:id/cancel': ({ services, actor, id }) => cancelRun(services, actor, id),
  'POST /runs/:id/priority': ({ services, actor, id, body }) => changePriority(services, actor, id, body),
  'POST /runs/:id/replay': ({ services, actor, id, body }) => replayRun(services, actor, id, body),
  'POST /runs/:id/restart': ({ services, actor, id, body }) => restartRun(services, actor, id, body),
  'POST /runs/:id/follow-up': ({ services, actor, id, body }) => followUp(services, actor, id, body),
  'GET /runs/:id/tree': ({ services, actor, id }) => getTree(services, actor, id),
  'POST /runs/:id/decision': ({ services, actor, id, body }) => {
    requirePerson(actor, 'decide');
    return decide(services, actor, id, body);
  },
  'POST /runs/:id/signals/:name': ({ services, actor, id, name, body }) =>
    sendSignal(services, actor, id, name, body),
  'POST /runs/:id/publish': ({ services, actor, id, body }) => republish(services, actor, id, body),
  'GET /usage': ({ services, actor, query }) => reportUsage(services, actor, query),
  'GET /usage.csv': async ({ services, actor, query }) => ({
    stream: Readable.from(usageCsv(await reportUsage(services, actor, query))),
  }),
  'GET /changes': ({ services, actor }) => eventStream(followChanges(services, actor), encodeChanges),
  'GET /runs/:id/log': ({ services, actor, id }) => ({
    stream: Readable.from(readLogText(services, actor, id)),
  }),
};
