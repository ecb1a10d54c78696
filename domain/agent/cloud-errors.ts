import type { FailureCode } from '../run/failure';
import type { Cloud } from './cloud';
import { classifyModelError } from './model-errors';

/** How each cloud says that a model is not enabled, not deployed, retired, or closed to a good credential. */
const MODEL_UNAVAILABLE: Record<Cloud, RegExp[]> = {
  bedrock: [
    /have access to the model|model access is denied|not authorized to perform: bedrock:Invoke/i,
    /is not available for this account|use case details/i,
    /model identifier is invalid|with on-demand throughput/i,
    /reached the end of its life|marked by provider as legacy/i,
  ],
  vertex: [
    /publisher model.{0,300}(not found|not servable)|not allowed to use publisher model/i,
    /aiplatform\.endpoints\.predict|vertexai\.allowedModels|requires data sharing/i,
  ],
  azure: [/DeploymentNotFound|OperationNotSupported/],
};

export function classifyCloudError(cloud: Cloud, text: string, status: number): FailureCode {
  const isAboutModel = MODEL_UNAVAILABLE[cloud].some((words) => words.test(text));
  if (isAboutModel && [400, 403, 404].includes(status)) return 'model_unavailable';
  // These two are for a model that took too long, or failed.
  if (cloud === 'bedrock' && [408, 424].includes(status)) return 'provider_down';
  return classifyModelError(text, status);
}
