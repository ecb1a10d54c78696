import { isRecord, parseJson } from '../common/json';
import { ImageName } from '../sandbox/environment';
import type { RepoFiles } from '../sandbox/repo-files';

/** The places that the specification names, in its order. */
const PLACES = [
  /^\.devcontainer\/devcontainer\.json$/,
  /^\.devcontainer\.json$/,
  /^\.devcontainer\/[^/]+\/devcontainer\.json$/,
];

// Each alternative matches to the end of the text if it is left open, so that no part is scanned twice.
const STRING_OR_COMMENT = /("(?:[^"\\]|\\[^])*"?)|\/\/.*|\/\*[^]*?(?:\*\/|$)/g;
const STRING_OR_LAST_COMMA = /("(?:[^"\\]|\\[^])*"?)|,(?=\s*[}\]])/g;

/** Null also for a container that is built from a Dockerfile, or whose image depends on a variable. */
export async function devcontainerImage(files: RepoFiles): Promise<{ image: string; path: string } | null> {
  const near = files.paths.filter((path) => path.startsWith('.devcontainer'));
  const [path] = PLACES.flatMap((place) => near.filter((each) => place.test(each)));
  if (!path) return null;
  const text = (await files.read(path)) ?? '';
  const settings = parseJson(text.replace(STRING_OR_COMMENT, '$1').replace(STRING_OR_LAST_COMMA, '$1'));
  const image = isRecord(settings) && ImageName.safeParse(settings.image).data;
  return image ? { image, path } : null;
}
