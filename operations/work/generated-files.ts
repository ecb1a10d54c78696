import type { ChangeSummary } from '../../domain/run/run';
import { feedGit } from './lfs-work';
import { rememberedAgreement } from './sharing';
import type { Source } from './source';

const ATTRIBUTE = 'linguist-generated';
const MAX_NAMED = 100;

/** By the origin's attributes, so that an agent cannot have its own change folded. */
export async function generatedSummary(
  source: Source,
  paths: string[],
): Promise<Pick<ChangeSummary, 'generated'>> {
  const { origin } = source;
  const search = ['grep', '--quiet', '--fixed-strings', ATTRIBUTE, origin, '--', '*.gitattributes'];
  if (paths.length === 0 || !(await rememberedAgreement(search, source))) return {};

  const git = feedGit(source);
  await git(['read-tree', origin]);
  const answers = await git(['check-attr', '--cached', '--stdin', '-z', ATTRIBUTE], `${paths.join('\0')}\0`);
  // Each answer is a path, the attribute and its value.
  const values = answers.split('\0').filter((_, index) => index % 3 === 2);
  const generated = paths.filter((_, index) => values[index] === 'set' || values[index] === 'true');
  return generated.length > 0 ? { generated: generated.slice(0, MAX_NAMED) } : {};
}
