// Between a form, where everything is text, and a request's body.

export function orNull<Text extends string>(text: Text | ''): Text | null {
  return (text.trim() || null) as Text | null;
}

export type NumberTexts = Record<string, string | undefined>;

export function textsOf(numbers: Record<string, number | string | undefined>): NumberTexts {
  return Object.fromEntries(Object.entries(numbers).map(([name, value]) => [name, value?.toString()]));
}

export function numbersOf(texts: NumberTexts): Record<string, number> {
  return Object.fromEntries(
    Object.entries(texts).flatMap(([name, text]) => (text ? [[name, Number(text)]] : [])),
  );
}

/**
 * An edit sends only what was edited, so that the rest stays exactly as it is. The API replaces a group such as
 * `limits` whole, so the group's other members are taken from what is `saved` by now.
 */
export function changedFields<Body extends object>(body: Body, before: Body, saved = before): Partial<Body> {
  const names = Object.keys(body) as (keyof Body)[];
  const changed = names
    .filter((name) => !isSame(body[name], before[name]))
    .map((name) => [name, withEdits(saved[name], before[name], body[name])]);
  return Object.fromEntries(changed) as Partial<Body>;
}

function withEdits(saved: unknown, before: unknown, edited: unknown): unknown {
  if (!isGroup(saved) || !isGroup(before) || !isGroup(edited)) return edited;
  const members = Object.keys({ ...edited, ...saved }).map((name) => [
    name,
    (isSame(edited[name], before[name]) ? saved : edited)[name],
  ]);
  return Object.fromEntries(members);
}

function isGroup(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function isSame(one: unknown, other: unknown): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}

/** An empty field stands for null. */
export type Texts<Fields> = { [Name in keyof Fields]: NonNullable<Fields[Name]> | '' };
