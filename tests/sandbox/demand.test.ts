import { wantedShapes } from '../../domain/sandbox/demand';

const MINUTE = 60_000;

/** Each ask is `[image and toolchain, minutes ago]`. */
function wanted(...asks) {
  const shapeOf = (key) => ({ key, image: key.split('+')[0] });
  const noted = asks.map(([key, minutes]) => ({ key, shape: shapeOf(key), at: -minutes * MINUTE }));
  return wantedShapes(noted, shapeOf('node'), 0).map(({ key }) => key);
}

test('an engine that nobody has asked keeps one of the usual shape', () => {
  expect(wanted()).toEqual(['node']);
});

test('every recent shape gets one before a busy shape gets more', () => {
  expect(wanted(['node', 0.1], ['node', 0.2], ['node', 2], ['full', 10], ['full', 11], ['mine', 20])).toEqual(
    ['node', 'full', 'node'],
  );
});

test("an idle engine keeps one: the usual image's last shape, for a day", () => {
  expect(wanted(['mine', 20], ['node+go', 30], ['node+rust', 40])).toEqual(['node+go']);
  expect(wanted(['node+go', 25 * 60])).toEqual(['node']);
});
