import type { RunSpec } from '../../domain/run';

/** The prompt as written, followed by whatever else the task carries. */
export function briefing({ prompt, issue }: RunSpec, attachments: string[]): string {
  const sections = [prompt];
  if (issue) {
    const reference = [issue.number && `#${issue.number}`, issue.title, issue.url].filter(Boolean);
    sections.push(`This task is for the issue: ${reference.join(' ')}`);
  }
  if (attachments.length > 0) {
    const list = attachments.map((path) => `- ${path}`).join('\n');
    sections.push(`Attached files (read-only, and not part of the repository):\n${list}`);
  }
  return sections.join('\n\n');
}
