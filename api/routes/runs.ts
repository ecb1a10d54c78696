import { EventQuery, EventStreamQuery, RunEvent } from '../../domain/run/event';
import { LeftAside } from '../../domain/run/left-aside';
import { pageOf } from '../../domain/common/page';
import { requirePerson } from '../../domain/people/people';
import {
  Decision,
  DeletedRun,
  DiffQuery,
  FollowUpInput,
  ReplayInput,
  Run,
  RunQuery,
  Signal,
  SignalBody,
} from '../../domain/run/run';
import { RunTree } from '../../domain/run/tree';
import { getDiff, getRun, getTree, listRuns } from '../../operations/browse';
import { cancelRun } from '../../operations/runs/cancel';
import { deleteRun } from '../../operations/runs/delete';
import { followUp } from '../../operations/successors/follow-up';
import { listLeftAside } from '../../operations/runs/left-aside';
import { followEvents, listEvents } from '../../operations/runs/read-events';
import { replayRun } from '../../operations/successors/replay';
import { decide } from '../../operations/workflows/decide';
import { sendSignal } from '../../operations/workflows/send-signal';
import { encodeLogUpdate, eventStream, lastEventId } from '../event-stream';
import { route, STARTS_RUN } from '../route';

export const runRoutes = [
  route(
    'GET /runs',
    { summary: 'List runs', query: RunQuery, answer: pageOf(Run) },
    ({ services, actor, query }) => listRuns(services, actor, query),
  ),
  route('GET /runs/:id', { summary: 'Read a run', answer: Run }, ({ services, actor, id }) =>
    getRun(services, actor, id),
  ),
  route(
    'DELETE /runs/:id',
    { summary: 'Delete a run, with its tree, logs, work and upload', role: 'admin', answer: DeletedRun },
    ({ services, actor, id }) => deleteRun(services, actor, id),
  ),
  route(
    'GET /runs/:id/events',
    { summary: "Read a run's log", query: EventQuery, answer: pageOf(RunEvent) },
    ({ services, actor, id, query }) => listEvents(services, actor, id, query),
  ),
  route(
    'GET /runs/:id/events/stream',
    {
      summary: "Follow a run's log; Last-Event-ID resumes it",
      query: EventStreamQuery,
      answer: 'text/event-stream',
    },
    ({ services, actor, id, query, request }) =>
      eventStream(
        followEvents(services, actor, id, { ...query, after: lastEventId(request) ?? query.after }),
        encodeLogUpdate,
      ),
  ),
  route(
    'GET /runs/:id/diff',
    {
      summary: "A finished run's changes, as a patch for git apply",
      query: DiffQuery,
      answer: 'text/x-diff',
    },
    ({ services, actor, id, query }) => getDiff(services, actor, id, query),
  ),
  route(
    'GET /runs/:id/left-aside',
    { summary: "List the work that agents left outside a run's commit", answer: pageOf(LeftAside) },
    ({ services, actor, id }) => listLeftAside(services, actor, id),
  ),
  route(
    'POST /runs/:id/cancel',
    { summary: 'Cancel a run, keeping its work so far', answer: Run },
    ({ services, actor, id }) => cancelRun(services, actor, id),
  ),
  route(
    'POST /runs/:id/replay',
    { summary: 'Repeat a run from its frozen spec', body: ReplayInput, ...STARTS_RUN },
    ({ services, actor, id, body }) => replayRun(services, actor, id, body),
  ),
  route(
    'POST /runs/:id/follow-up',
    {
      summary: "Continue a finished agent run's conversation and commit",
      body: FollowUpInput,
      ...STARTS_RUN,
    },
    ({ services, actor, id, body }) => followUp(services, actor, id, body),
  ),
  route(
    'GET /runs/:id/tree',
    { summary: 'A run with all runs below it, their costs and times', answer: RunTree },
    ({ services, actor, id }) => getTree(services, actor, id),
  ),
  route(
    'POST /runs/:id/decision',
    { summary: 'Decide a human run', body: Decision, answer: Run },
    ({ services, actor, id, body }) => {
      requirePerson(actor, 'decide');
      return decide(services, actor, id, body);
    },
  ),
  route(
    'POST /runs/:id/signals/:name',
    { summary: 'Send an outside event to a workflow run', body: SignalBody, answer: Signal, creates: true },
    ({ services, actor, id, name, body }) => sendSignal(services, actor, id, name, body),
  ),
];
