import { Refusal, validate } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import { InputValues } from '../../domain/run/requests';
import type { Declined, Plan } from '../../domain/trigger/delivery';
import { whyFilteredOut, withDefaults, withEvent } from '../../domain/trigger/mapping';
import { Evaluator, ExpressionError } from '../../domain/workflow/expression';
import type { InputDeclarations } from '../../domain/workflow/file';
import type { Inputs } from '../../domain/workflow/inputs';
import type { StoredDelivery } from '../../store/deliveries';
import type { StoredTrigger } from '../../store/triggers';
import { isLastingRefusal } from '../environment/commits';
import type { Services } from '../services';
import { kindOf } from './kinds';
import { declaredIn, readTaskOrWorkflow } from './task-or-workflow';

/** Works out what a delivery should start, and changes nothing. */
export async function planDelivery(
  services: Services,
  trigger: StoredTrigger,
  delivery: StoredDelivery,
): Promise<Plan | Declined> {
  if (trigger.pausedAt && !delivery.requestedBy) return { declined: 'The trigger is paused.' };

  const kind = kindOf(trigger);
  const { projectIds, declared } = await readTaskOrWorkflow(services.db, trigger);
  const interpretation = await kind.interpret(services, trigger, delivery, projectIds);
  if ('declined' in interpretation) return interpretation;

  const { payload = delivery.payload, projectId, ...rest } = interpretation;
  const context = {
    ...interpretation.context,
    triggerId: trigger.id,
    trigger: trigger.name,
    deliveryId: delivery.id,
  };
  const plan = { ...rest, context, inputs: {}, projectIds: projectId ? [projectId] : projectIds };
  if (interpretation.unfiltered) return plan;

  const evaluate = new Evaluator({
    payload,
    issue: interpretation.issue,
    trigger: { ...context, kind: trigger.kind },
  });
  const declined = whyFilteredOut(trigger.filter, evaluate);
  if (declined) return { declined };

  const { workflowName } = trigger;
  const inputs = workflowName
    ? withEvent(
        trigger.inputs,
        kind.defaultInputs,
        await declaredInAny(services, trigger, plan.projectIds, workflowName),
      )
    : withDefaults(trigger.inputs, kind.defaultInputs ?? {}, declared);
  return { ...plan, inputs: fillIn(inputs, evaluate) };
}

/** A project that lacks the workflow fails as it is started, and does not hold up the others. */
async function declaredInAny(
  services: Services,
  scope: Scope,
  projectIds: string[],
  name: string,
): Promise<InputDeclarations> {
  for (const projectId of projectIds) {
    try {
      return await declaredIn(services, scope, projectId, name);
    } catch (error) {
      if (!isLastingRefusal(error)) throw error;
    }
  }
  return {};
}

function fillIn(inputs: Inputs, evaluate: Evaluator): Inputs {
  try {
    return validate(InputValues, evaluate.setting(inputs), 'inputs');
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    throw new Refusal('invalid', `An input could not be worked out: ${error.message}`);
  }
}
