// From the text of a batch's file to its request, or to what is wrong and where.
import { type Document, isMap, isScalar, isSeq, visit } from 'yaml';
import { z } from 'zod';
import type { FieldError } from '../common/refusal';
import { MB } from '../common/text';
import { ifMistyped } from '../common/wording';
import { fitTo, inOrderOfLines, jsonSchemaOf, readYamlFile, type YamlFile } from '../yaml/read';
import { BatchInput } from './request';

export const MAX_BATCH_FILE_BYTES = 2 * MB;

/** Settings that are text, or hold texts, even where YAML would see `true` or `1.10`. */
const TEXT_SETTINGS = /^(key|title|prompt|needs|readyBy|model|profile|label|ref|verify|approvers)$/;

export const BatchFile = z.strictObject(
  BatchInput.partial({ projectId: true }).shape,
  ifMistyped('must be a map of settings, with the list under `items:`'),
);
export type BatchFile = z.infer<typeof BatchFile>;

export function readBatchFile(source: string): {
  batch?: BatchFile;
  errors: FieldError[];
  locate: YamlFile['locate'];
} {
  const { value, error, locate } = readYamlFile(source, keepTextAsWritten);
  if (error) return { errors: [error], locate };
  const { data, misfits } = fitTo(BatchFile, value ?? {});
  return { batch: data, errors: inOrderOfLines(misfits.map(locate)), locate };
}

export function batchJsonSchema(): object {
  return jsonSchemaOf(BatchFile, 'Runtree batch');
}

function keepTextAsWritten(document: Document): void {
  visit(document, {
    Pair(_, { key, value }) {
      if (!isScalar(key) || !TEXT_SETTINGS.test(key.source ?? '')) return;
      const texts = isSeq(value)
        ? value.items
        : isMap(value)
          ? value.items.map((pair) => pair.value)
          : [value];
      for (const text of texts) if (isScalar(text) && text.value !== null) text.value = text.source;
    },
  });
}
