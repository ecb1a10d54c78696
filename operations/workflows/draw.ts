import { refuseFields } from '../../domain/common/refusal';
import { graphOf, type WorkflowGraph } from '../../domain/workflow/graph';
import { readWorkflow } from '../../domain/workflow/read';

export function drawWorkflow(source: string): WorkflowGraph {
  const { definition, errors } = readWorkflow(source);
  if (!definition) throw refuseFields('invalid', errors);
  return graphOf(definition.nodes);
}
