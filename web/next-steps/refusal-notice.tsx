import type { ReactNode } from 'react';
import { ApiError } from '../../client/http';
import { type FieldError, Refusal } from '../../domain/common/refusal';
import { capitalize } from '../format';
import { Notice } from '../ui/notice';
import { StepButtons } from './step-buttons';

/** From the API, or from a form that has read its own fields. */
export function refusalOf(error: Error | null): Pick<Refusal, 'errors' | 'nextSteps'> {
  return error instanceof ApiError ? error.problem : error instanceof Refusal ? error : {};
}

interface RefusalProps {
  error: Error;
  /** Of its form's fields, by name. */
  labels?: Map<string, string>;
  tone?: 'failed' | 'waiting';
}

/** Why a request did not work, and the buttons that would help. */
export function RefusalNotice({ error, labels, tone = 'failed' }: RefusalProps): ReactNode {
  const { errors, nextSteps } = refusalOf(error);
  return (
    <Notice tone={tone}>
      {errors?.map((each, index) => <p key={index}>{describe(each, labels)}</p>) ?? error.message}
      <StepButtons steps={nextSteps} />
    </Notice>
  );
}

function describe({ field, message, line }: FieldError, labels = new Map<string, string>()): string {
  if (line) return `Line ${line}: ${field} ${message}`;
  const [name, label] = [...labels].find(([each]) => `${field}.`.startsWith(`${each}.`)) ?? [];
  return name && label
    ? `${label}: ${describeWithin(name, { field, message })}`
    : `${inWords(field)}: ${message}`;
}

/** The message, after the place inside the field if it has one: an entry of a list, or a key of its YAML. */
export function describeWithin(name: string, { field, message }: FieldError): string {
  const place = field.slice(name.length + 1).replace(/^\d+$/, (index) => `entry ${Number(index) + 1}`);
  return `${place} ${message}`.trim();
}

/** For a field that is not on the screen: `overrides.profileId` becomes "Overrides profile". */
function inWords(field: string): string {
  const words = field.replace(/Id(s?)\b/, '$1').replace(/\.|(?<=[a-z])(?=[A-Z])/g, ' ');
  return capitalize(words.toLowerCase());
}
