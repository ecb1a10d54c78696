// Splits a stream of `git log` into passages of bounded size, so that searching them needs little time and memory.
import { MAX_SECRET_BYTES } from '../sandbox/limits';

/** Consecutive passages overlap by this much, so that no secret is cut in two. */
const OVERLAP = MAX_SECRET_BYTES;
const PASSAGE_LENGTH = 8 * OVERLAP;
const MAX_PATH_LENGTH = 4096;

export interface Passage {
  commit: string;
  /** Null for a commit's own text: its author, its message and its files' names. */
  path: string | null;
  added: string;
  /** The added lines among those around them, since a key that replaces another keeps its first line. */
  text: string;
  /** False if the passage was cut short, perhaps in the middle of a word. */
  isComplete: boolean;
}

/** For `--format=raw --patch`. Git indents a message, so no line of one can pass for a patch. */
export class LogReader {
  #passage: Passage = { commit: '', path: null, added: '', text: '', isComplete: true };
  #done: Passage[] = [];
  #inHunk = false;
  #unread = '';
  /** The first character of a long line, of which a part has been read. */
  #sign = '';

  read(chunk: string): Passage[] {
    const lines = (this.#unread + chunk).split('\n');
    this.#unread = lines.pop() ?? '';
    for (const line of lines) this.#take(line, '\n');
    if (this.#unread.length > OVERLAP) {
      this.#take(this.#unread, '');
      this.#unread = '';
    }
    return this.#done.splice(0);
  }

  end(): Passage[] {
    this.#take(this.#unread, '\n');
    this.#begin({});
    return this.#done.splice(0);
  }

  #take(piece: string, ending: string): void {
    const isRest = this.#sign !== '';
    const sign = this.#sign || piece.charAt(0);
    this.#sign = ending ? '' : sign;

    if (!isRest && this.#beginsPart(piece)) return;
    if (!this.#inHunk) this.#append(piece + ending, true);
    else if (sign === '+' || sign === ' ') this.#append(piece.slice(isRest ? 0 : 1) + ending, sign === '+');
  }

  #beginsPart(line: string): boolean {
    if (line.startsWith('commit ')) {
      this.#begin({ commit: line.slice(7, 15), path: null });
    } else if (line.startsWith('diff --git ')) {
      // The header names the file, even an empty one.
      this.#begin({ path: null });
      return false;
    } else if (!this.#inHunk && line.startsWith('+++ ')) {
      this.#begin({ path: line.slice(4, MAX_PATH_LENGTH).replace(/^"?b\/|"?\t?$/g, '') });
    } else if (line.startsWith('@@ ')) {
      this.#inHunk = true;
    } else {
      return false;
    }
    return true;
  }

  #begin(place: Partial<Passage>): void {
    if (this.#passage.added) this.#done.push(this.#passage);
    this.#passage = { ...this.#passage, added: '', text: '', ...place };
    this.#inHunk = false;
  }

  #append(text: string, isAdded: boolean): void {
    const passage = this.#passage;
    passage.text += text;
    if (isAdded) passage.added += text;
    if (passage.text.length < PASSAGE_LENGTH) return;

    this.#done.push({ ...passage, isComplete: false });
    passage.added = passage.added.slice(-OVERLAP);
    passage.text = passage.text.slice(-OVERLAP);
  }
}
