// What an issue's text says must be done first: "Depends on #12", or "Blocked by" and a list.
import type { Thread } from './forge';

/** In the same repository, or else as it was written. */
export type Reference = Thread | { elsewhere: string };

/** What is not the issue's own statement: a template's comment, code, a quotation, and what is struck out. */
const NOT_SAID = /<!--[^]*?(?:-->|$(?![^]))|^ *(```|~~~)[^]*?(?:^ *\1|$(?![^]))|^ *>.*|~~[^~\n]+~~/gm;
const MARKDOWN_LINK = /\[[^[\]\n]*\]\((https?:[^\s()[]+)\)/g;
const KEYWORD =
  /(?<!(?:\bno longer|\bnot|n['’]t|#\d{1,9}) )(?<![a-z])(?:depend(?:s|ent)?[ -](?:up)?on|blocked[ -](?:by|on))(?![a-z])[*_: \t]*/i;
/** Words that say the same only at the start of a line: "## Dependencies", "Blockers: #12" or "Requires #12". */
const CAPTION =
  /^[#*_ \t]*(?:(?:dependenc(?:y|ies)|prerequisites?|blockers?)[*_ \t]*(?::|$)|requires\b(?=[*_: \t]*#\d))/gim;
const LIST_MARK = /^\s*(?:[-*+]|\d+[.)])\s/;
const BETWEEN = /(?:[\s,;&+*_`<>([/–—-]|(?:and|both|issues?|prs?|pull request)\b|\([^()]*\))*/;
const TARGET =
  /(?:(\b[a-z\d][\w./-]{0,200})?([#!])(\d{1,9})\b|(https?:\S{1,300}?\/(?:issues|work_items|pulls?|merge_requests)\/\d{1,9}\b))/i;
const REFERENCE = new RegExp(BETWEEN.source + TARGET.source, 'giy');
const IN_URL = /^(.+?)(?:\/-)?\/(issues|work_items|pulls?|merge_requests)\/(\d{1,9})$/;

/** `issueUrl` is the address of the issue that has this text. */
export function dependenciesIn(body: string, repository: string, issueUrl: string): Reference[] {
  const found: RegExpExecArray[] = [];
  const said = body.replace(NOT_SAID, '').replace(MARKDOWN_LINK, '$1').replace(CAPTION, 'Depends on ');
  let isInList = false;
  for (const line of said.split('\n')) {
    const [, ...statements] = line.split(KEYWORD);
    const isListed: boolean = isInList && LIST_MARK.test(line);
    // An entry of the list may name its issue after a title.
    const entry = isListed ? line.slice(line.search(TARGET)) : line;
    const listed: RegExpExecArray[] = isInList ? [...entry.matchAll(REFERENCE)] : [];
    found.push(...listed, ...statements.flatMap((text) => [...text.matchAll(REFERENCE)]));
    if (line.trim()) isInList = isListed || listed.length > 0 || statements.at(-1)?.trim() === '';
  }
  return found.map(([, path = '', mark, number, url]) => {
    if (url) return referenceAt(url, issueUrl);
    const isHere = !path || path.toLowerCase() === repository.toLowerCase();
    return isHere
      ? { kind: mark === '!' ? 'pull_request' : 'issue', number: Number(number) }
      : { elsewhere: `${path}${mark}${number}` };
  });
}

/** What an address means, seen from the issue at `issueUrl`. */
export function referenceAt(url: string, issueUrl: string): Reference {
  const [, home, kind = '', number] = IN_URL.exec(url.toLowerCase()) ?? [];
  if (!home || home !== IN_URL.exec(issueUrl.toLowerCase())?.[1]) return { elsewhere: url };
  return { kind: /^(issues|work_items)$/.test(kind) ? 'issue' : 'pull_request', number: Number(number) };
}
