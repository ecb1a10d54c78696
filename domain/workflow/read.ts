// From the text of a workflow file to its definition, or to what is wrong and where.
import type { FieldError } from '../common/refusal';
import { fitTo, inOrderOfLines, readYamlFile } from '../yaml/read';
import { checkDefinition, checkDraft, MAX_NODES } from './check';
import { draftOf } from './check-draft';
import { allNodes, compileDefinition, type Definition } from './definition';
import { WorkflowFile } from './file';
import type { Finding } from './findings';
import { keepTextAsWritten } from './yaml-text';

export interface ReadWorkflow {
  /** Absent if the file has errors. */
  definition?: Definition;
  errors: FieldError[];
  locate: (finding: Finding) => FieldError;
}

/** `checkNames` looks up what the file names outside itself. It may be given a draft: see `draftOf`. */
export function readWorkflow(
  source: string,
  checkNames: (definition: Definition) => Finding[] = () => [],
): ReadWorkflow {
  const { value, error, locate } = readYamlFile(source, keepTextAsWritten);
  if (error) return { errors: [error], locate };

  const { data, misfits } = fitTo(WorkflowFile, value);
  const definition = data ? compileDefinition(data) : draftOf(value, misfits);
  const isSmallEnough = allNodes(definition.nodes).length <= MAX_NODES;
  const findings = [
    ...misfits,
    ...(data ? checkDefinition(definition) : isSmallEnough ? checkDraft(definition) : []),
    ...(isSmallEnough ? checkNames(definition) : []),
  ];
  return findings.length > 0
    ? { errors: inOrderOfLines(findings.map(locate)), locate }
    : { definition, errors: [], locate };
}
