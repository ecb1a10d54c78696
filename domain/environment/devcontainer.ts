import { isRecord, parseJsonWithComments } from '../common/json';
import { ImageName } from '../sandbox/environment';
import type { RepoFiles } from '../sandbox/repo-files';

/** The places that the specification names, in its order. */
const PLACES = [
  /^\.devcontainer\/devcontainer\.json$/,
  /^\.devcontainer\.json$/,
  /^\.devcontainer\/[^/]+\/devcontainer\.json$/,
];

/** Null also for a container that is built from a Dockerfile, or whose image depends on a variable. */
export async function devcontainerImage(files: RepoFiles): Promise<{ image: string; path: string } | null> {
  const near = files.paths.filter((path) => path.startsWith('.devcontainer'));
  const [path] = PLACES.flatMap((place) => near.filter((each) => place.test(each)));
  if (!path) return null;
  const settings = parseJsonWithComments((await files.read(path)) ?? '');
  const image = isRecord(settings) && ImageName.safeParse(settings.image).data;
  return image ? { image, path } : null;
}
