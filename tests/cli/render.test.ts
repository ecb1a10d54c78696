import { table } from '../../cli/render';

test('columns line up with wide characters, accents and colours', () => {
  const rows = ['日本語', '🚀', 'e\u0301', '\x1b[31mred\x1b[39m'].map((cell) => [cell, '|']);
  expect(table(rows).split('\n')).toEqual([
    '日本語  |',
    '🚀      |',
    'e\u0301       |',
    '\x1b[31mred\x1b[39m     |',
  ]);
});
