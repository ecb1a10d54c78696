/** Where a credential stands in a text. */
export interface Token {
  kind: string;
  start: number;
  end: number;
}

export const KEY_LABEL = 'PRIVATE KEY';

const WORDS = /-----(BEGIN|END) ?[A-Z ]{0,20}PRIVATE KEY|[A-Za-z0-9+/]+=*/g;
const END_OF_LINE = /[^\w\n]{0,8}(?:$|\n|-----END)/y;

/** PEM has 64 characters to a line, and OpenSSH 70. */
const MIN_LINE_LENGTH = 60;
const MIN_LAST_LINE_LENGTH = 4;
/** Room for a key's headers, or for what a program prints before each line. After more, no key follows. */
const MAX_OTHER_WORDS = 30;

/** Finds the lines of private keys, whatever stands around them. A key may go on in the next text. */
export class KeyFinder {
  #wordsLeft = 0;
  #followsFullLine = false;

  get isInKey(): boolean {
    return this.#wordsLeft > 0;
  }

  find(text: string): Token[] {
    if (!this.isInKey && !text.includes(KEY_LABEL)) return [];
    const lines: Token[] = [];
    for (const { 0: word, 1: edge, index: start } of text.matchAll(WORDS)) {
      if (edge) {
        this.#wordsLeft = edge === 'BEGIN' ? MAX_OTHER_WORDS : 0;
        this.#followsFullLine = false;
      } else if (this.isInKey) {
        const end = start + word.length;
        const isFull = word.length >= MIN_LINE_LENGTH && /[a-z]/.test(word) && /[A-Z]/.test(word);
        const isLast = this.#followsFullLine && word.length >= MIN_LAST_LINE_LENGTH && endsLine(text, end);
        if (isFull || isLast) {
          lines.push({ kind: 'PRIVATE_KEY', start, end });
          this.#wordsLeft = MAX_OTHER_WORDS;
          this.#followsFullLine = isFull;
        } else {
          this.#wordsLeft--;
        }
      }
    }
    return lines;
  }
}

function endsLine(text: string, index: number): boolean {
  END_OF_LINE.lastIndex = index;
  return END_OF_LINE.test(text);
}
