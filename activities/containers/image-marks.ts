// Which images Runtree has built or pulled, and when they were last used. Every install on an engine must see that, and
// an image's labels cannot change. So a mark is an empty volume, named after the image and the day.
import { hash } from 'node:crypto';
import type Docker from 'dockerode';

const TAG_LABEL = 'runtree.image';
const ID_LABEL = 'runtree.image-id';
const DAY_LABEL = 'runtree.image-used';

export interface MarkedImage {
  tag: string;
  /** Once the tag names another image, that one is somebody else's. */
  id: string;
}

export interface Mark extends MarkedImage {
  volume: string;
  /** Such as 2030-01-31. */
  day: string;
}

/** The day on which this process last noted a tag's use. */
const noted = new Map<string, string>();

/** For an image that Runtree has just built or pulled. */
export async function markSupplied(docker: Docker, tag: string): Promise<void> {
  await mark(docker, { tag, id: (await docker.getImage(tag).inspect()).Id });
}

/** A user's own image has no mark, and gets none. */
export async function markUsed(docker: Docker, tag: string): Promise<void> {
  if (noted.get(tag) === dayOf(new Date())) return;
  const { Id } = await docker.getImage(tag).inspect();
  const found = (await listMarks(docker)).find(({ id }) => id === Id);
  if (found) await mark(docker, found);
  noted.set(tag, dayOf(new Date()));
}

export async function mark(docker: Docker, { tag, id }: MarkedImage, at = new Date()): Promise<void> {
  const day = dayOf(at);
  await docker.createVolume({
    Name: `runtree-image-${hash('sha256', tag + id).slice(0, 12)}-${day}`,
    Labels: { [TAG_LABEL]: tag, [ID_LABEL]: id, [DAY_LABEL]: day },
  });
}

/** The newest first. */
export async function listMarks(docker: Docker): Promise<Mark[]> {
  const { Volumes } = await docker.listVolumes({ filters: { label: [TAG_LABEL] } });
  return Volumes.map(({ Name, Labels }) => ({
    volume: Name,
    tag: Labels[TAG_LABEL] ?? '',
    id: Labels[ID_LABEL] ?? '',
    day: Labels[DAY_LABEL] ?? '',
  })).sort((one, other) => other.day.localeCompare(one.day));
}

export function dayOf(at: Date): string {
  return at.toISOString().slice(0, 10);
}
