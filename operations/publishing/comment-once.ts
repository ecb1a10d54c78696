import type { Thread } from '../../domain/forge/forge';
import type { Forge } from '../../integrations/forges/forge';

/** A forge may have taken a comment without answering, so the marker is looked for first. */
export async function commentOnce(forge: Forge, thread: Thread, marker: string, text: string): Promise<void> {
  const comments = await forge.listComments(thread);
  if (!comments.some(({ body }) => body.startsWith(marker))) {
    await forge.comment(thread, `${marker}\n${text}`);
  }
}
