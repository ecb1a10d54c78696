import { z } from 'zod';
import { Id } from '../common/shapes';

export const Artifact = z
  .object({
    name: z.string().describe('Its path in $RUNTREE_ARTIFACTS, or "checkout/" and its path in the checkout'),
    size: z.int(),
    mediaType: z.string(),
    sha256: z.string().describe('Of the bytes that are served, which are redacted'),
  })
  .meta({ id: 'Artifact' });
export type Artifact = z.infer<typeof Artifact>;

export const ArtifactList = z
  .object({
    items: z.array(Artifact).describe('All of them, by name'),
    nextCursor: z.null(),
    runId: Id.describe(
      'The run whose sandbox left them: this one, the one that it reuses, or a row of its proof',
    ),
    source: z.enum(['gate', 'agent']).describe("A gate's are what Runtree ran. An agent's are its claim"),
    before: z
      .object({ runId: Id, items: z.array(Artifact) })
      .nullable()
      .describe('For a proof: what the same tests left on the old code'),
    notices: z.array(z.string()).describe('What was not kept, and why'),
  })
  .meta({ id: 'ArtifactList' });
export type ArtifactList = z.infer<typeof ArtifactList>;

const IMAGE = /^image\/(png|apng|jpeg|gif|webp|avif|bmp|svg\+xml)$/;
const VIDEO = /^video\/(webm|mp4|quicktime|ogg)$/;
const TEXT = /^text\/(?!html$)|^application\/(json|xml|yaml|toml)$/;

/** How a browser may show it. Any other file is only downloaded. */
export function viewOf({ mediaType }: Pick<Artifact, 'mediaType'>): 'image' | 'video' | 'text' | undefined {
  if (IMAGE.test(mediaType)) return 'image';
  if (VIDEO.test(mediaType)) return 'video';
  return TEXT.test(mediaType) ? 'text' : undefined;
}

/** Whether a file of this name stays within the folder that it is saved to. */
export function isArtifactName(name: string): boolean {
  return name.split(/[/\\]/).every((part) => !['', '.', '..'].includes(part));
}
