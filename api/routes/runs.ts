import { pageOf } from '../../domain/common/page';
import { PublishInput } from '../../domain/publishing/publication';
import { EventQuery, EventStreamQuery, RunEvent } from '../../domain/run/event';
import { LeftAside } from '../../domain/run/left-aside';
import { PriorityChange } from '../../domain/run/queue';
import {
  Decision,
  FollowUpInput,
  ReplayInput,
  RestartInput,
  RunQuery,
  SignalBody,
} from '../../domain/run/requests';
import { DeletedRun, Run, Signal } from '../../domain/run/run';
import { RunTree } from '../../domain/run/tree';
import { UsageQuery, UsageReport } from '../../domain/usage/usage';
import { creates, type RouteTable } from './spec';

export const STARTS_RUN = { ...creates(Run), startsRun: true };

export const runRoutes = {
  'GET /runs': { action: 'List runs', query: RunQuery, answer: pageOf(Run) },
  'GET /runs/:id': { action: 'Read a run', answer: Run },
  'DELETE /runs/:id': {
    action: 'Delete a run',
    summary: 'Delete a run, with its tree, logs, work and upload',
    role: 'admin',
    answer: DeletedRun,
  },
  'GET /runs/:id/events': { action: "Read a run's log", query: EventQuery, answer: pageOf(RunEvent) },
  'GET /runs/:id/events/stream': {
    action: "Follow a run's log; Last-Event-ID resumes it",
    query: EventStreamQuery,
    answer: 'text/event-stream',
  },
  'GET /runs/:id/left-aside': {
    action: "List the work that agents left outside a run's commit",
    answer: pageOf(LeftAside),
  },
  'POST /runs/:id/cancel': {
    action: 'Cancel a run',
    summary: 'Cancel a run, keeping its work so far',
    answer: Run,
  },
  'POST /runs/:id/priority': {
    action: "Change a run's priority",
    summary: 'Change the priority of a run that has not finished, and of the runs below it',
    body: PriorityChange,
    answer: Run,
  },
  'POST /runs/:id/replay': { action: 'Repeat a run from its frozen spec', body: ReplayInput, ...STARTS_RUN },
  'POST /runs/:id/restart': {
    action: "Restart a run's task or workflow",
    body: RestartInput,
    ...STARTS_RUN,
  },
  'POST /runs/:id/follow-up': {
    action: "Continue a finished agent run's conversation and commit",
    summary:
      "Continue a finished run's conversation and work. In a workflow, the steps after the agent run again",
    body: FollowUpInput,
    ...STARTS_RUN,
  },
  'GET /runs/:id/tree': {
    action: "Read a run's tree",
    summary: 'A run with all runs below it, their costs and times',
    answer: RunTree,
  },
  'POST /runs/:id/decision': { action: 'Decide a human run', body: Decision, answer: Run },
  'POST /runs/:id/signals/:name': {
    action: 'Send an outside event to a workflow run',
    body: SignalBody,
    ...creates(Signal),
  },
  'POST /runs/:id/publish': {
    action: "Publish a finished run's work",
    summary: "Publish a finished run's work, without running its agent again",
    body: PublishInput,
    ...STARTS_RUN,
  },
  'GET /usage': {
    action: 'Read the usage',
    summary: "Agents' cost, success rate and duration, by agent, model, project and day",
    query: UsageQuery,
    answer: UsageReport,
  },
  'GET /usage.csv': { action: 'Download the usage as CSV', query: UsageQuery, answer: 'text/csv' },
  'GET /changes': { action: 'Follow what changes in the workspace', answer: 'text/event-stream' },
  'GET /runs/:id/log': {
    action: "Download a run's log",
    summary: "A run's whole log so far, as text",
    answer: 'text/plain',
  },
} satisfies RouteTable;
