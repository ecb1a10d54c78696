export { agentRun } from './agent-run';
export { stepRun } from './step-run';
export { workflowRun } from './workflow-run';
