// Fills a repository's pull request template. Its boxes stay unticked, since Runtree cannot vouch for them.
import { KB, paragraphs } from '../common/text';
import type { ForgeKind } from '../forge/forge';

export const MAX_TEMPLATE_BYTES = 16 * KB;

const GITHUB_FOLDERS = ['.github/', '', 'docs/'];
const named = (folders: string[]): string[] =>
  folders.flatMap((folder) => ['.md', '.txt', ''].map((ending) => `${folder}pull_request_template${ending}`));

const PLACES: Record<ForgeKind, string[]> = {
  github: named(GITHUB_FOLDERS),
  gitea: named(['', '.forgejo/', '.gitea/', ...GITHUB_FOLDERS]),
  gitlab: ['.gitlab/merge_request_templates/default.md'],
};

const HEADINGS = {
  issue: /\b(issues?|tickets?|related|references?|links?)\b/i,
  checks: /\b(test(s|ed|ing)?|verif\w+|validat\w+|qa)\b/i,
  summary: /\b(summary|descri\w+|overview|what|changes|purpose|about)\b/i,
};

/** After any of these, it is not sure that a forge would read Runtree's code as code. */
const UNSURE = /```|~~~|\$\$|^\s*>>>|<(pre|script|style|textarea|[?!])/im;

export type Sections = Record<keyof typeof HEADINGS, string>;

/** The forge's own places come first. A repository that has moved may still have its template in another's. */
export function findTemplate(kind: ForgeKind, paths: string[]): string | undefined {
  const byName = new Map(paths.map((path) => [path.toLowerCase(), path]));
  return [PLACES[kind], ...Object.values(PLACES)]
    .flat()
    .map((place) => byName.get(place))
    .find(Boolean);
}

/** Puts each text under the heading that asks for it. `earlier` is the description so far, whose ticks are kept. */
export function fillTemplate(file: string, sections: Sections, earlier = ''): string {
  const template = withTicks(normalized(file), normalized(earlier));
  const headings = headingsIn(template);
  const take = (name: keyof Sections): Heading | undefined => {
    const index = headings.findIndex(({ text }) => HEADINGS[name].test(text));
    return index < 0 ? undefined : headings.splice(index, 1)[0];
  };
  const [issue, checks] = [take('issue'), take('checks')];
  const rest = paragraphs(sections.summary, !checks && sections.checks, !issue && sections.issue);
  const insertions = [
    { at: take('summary')?.end ?? 0, text: rest },
    { at: checks?.end, text: sections.checks },
    { at: issue?.end, text: sections.issue },
  ]
    .flatMap(({ at, text }) => (at === undefined ? [] : { at, text }))
    .sort((a, b) => a.at - b.at);

  const pieces = insertions.flatMap(({ at, text }, index) => [
    template.slice(insertions[index - 1]?.at ?? 0, at),
    text,
  ]);
  pieces.push(template.slice(insertions.at(-1)?.at));
  return paragraphs(...pieces.map((piece) => piece.replace(/^\n+|\s+$/g, '')));
}

interface Heading {
  text: string;
  end: number;
}

function headingsIn(template: string): Heading[] {
  const visible = template.replace(/<!--[^]*?-->/g, (comment) => comment.replace(/./g, ' '));
  const sure = visible.slice(0, UNSURE.exec(visible)?.index);
  return [...sure.matchAll(/^(?:#{1,6} .+|\*\*.+\*\*:? *|\w.*\n(?:-{3,}|={3,}) *)$/gm)]
    .map((match) => ({ text: match[0], end: match.index + match[0].length }))
    .filter(({ end }) => isOutsideComments(template, end) && /^\n?$/.test(visible.charAt(end)));
}

function isOutsideComments(template: string, at: number): boolean {
  const before = template.slice(0, at);
  return before.lastIndexOf('<!--') <= before.lastIndexOf('-->');
}

/** Without a byte-order mark, Windows line ends, or the front matter that Gitea allows. */
function normalized(text: string): string {
  return text
    .replace(/^\uFEFF/, '')
    .replace(/\r\n?/g, '\n')
    .replace(/^---[ \t]*\n\s*\w+:[^]*?\n---[ \t]*(\n|$)/, '');
}

/** A box inside a fence is in an agent's words, and no person's tick. */
function withTicks(template: string, earlier: string): string {
  const lines = earlier.replace(/^(`{3,})\n[^]*?\n\1$/gm, '').split('\n');
  const ticked = new Set(lines.map((line) => line.trim().replace('[X]', '[x]')));
  return template.replace(/^[ \t]*[-*+] \[ ].*/gm, (line) => {
    const withTick = line.replace('[ ]', '[x]');
    return ticked.has(withTick.trim()) ? withTick : line;
  });
}
