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

/** An edit sends only what was edited, so that the rest stays exactly as it is. */
export function changedFields<Body extends object>(body: Body, before: Body): Partial<Body> {
  const changed = Object.entries(body).filter(
    ([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name as keyof Body]),
  );
  return Object.fromEntries(changed) as Partial<Body>;
}

/** An empty field stands for null. */
export type Texts<Fields> = { [Name in keyof Fields]: NonNullable<Fields[Name]> | '' };
