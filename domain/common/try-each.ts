/** Throws the first error only at the end, so that one item's error holds up no other. An abort leaves the rest undone. */
export async function tryEach<Item>(
  items: Iterable<Item>,
  act: (item: Item) => Promise<unknown>,
  { signal, atOnce = 1 }: { signal?: AbortSignal; atOnce?: number } = {},
): Promise<void> {
  const errors: unknown[] = [];
  const remaining = [...items].values();
  const takeItems = async (): Promise<void> => {
    for (const item of remaining) {
      if (signal?.aborted) return;
      await act(item).catch((error: unknown) => errors.push(error));
    }
  };
  await Promise.all(Array.from({ length: atOnce }, takeItems));
  if (errors.length > 0) throw errors[0];
}
