import { tryEach } from '../../domain/common/try-each';

test.each([1, 3])(
  "with %i at once, an item's error holds up no other, and the first is thrown",
  async (atOnce) => {
    const done = [];
    const act = async (item) => (item % 2 ? Promise.reject(new Error(`No ${item}`)) : done.push(item));

    await expect(tryEach([1, 2, 3, 4], act, { atOnce })).rejects.toThrow('No 1');
    expect(done).toEqual([2, 4]);
  },
);

test('an abort leaves the rest undone', async () => {
  const [stop, done] = [new AbortController(), []];

  await tryEach([1, 2, 3], async (item) => done.push(item) === 2 && stop.abort(), stop);

  expect(done).toEqual([1, 2]);
});
