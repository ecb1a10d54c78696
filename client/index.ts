// What `import … from 'runtree'` gives: the HTTP API's client, and the shapes that it sends and receives.
export { allPages, ApiError } from './http';
export { type ClientOptions, RuntreeClient } from './runtree-client';
export type { AnswerOf, BodyOf, QueryOf } from './types';
export type { RunEvent, Verbosity } from '../domain/run/event';
export type { Failure } from '../domain/run/failure';
export type { NextStep } from '../domain/common/next-step';
export type { Page } from '../domain/common/page';
export type { Profile } from '../domain/agent/profile';
export type { Project, ProjectChanges, ProjectInput } from '../domain/project/project';
export type { Problem } from '../domain/common/refusal';
export type { Decision } from '../domain/run/requests';
export type { Run } from '../domain/run/run';
export type { RunStatus } from '../domain/run/status';
export type { Task, TaskChanges, TaskInput } from '../domain/task/task';
export type { RunTree } from '../domain/run/tree';
export type { Workflow } from '../domain/workflow/saved';
