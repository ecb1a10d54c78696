const NEWLINE = 0x0a;

export interface Line {
  bytes: Buffer;
  /** The line was longer, and its end was dropped. */
  cut: boolean;
}

/** Splits bytes into lines, and holds at most `maxBytes` however long a line is. */
export class LineSplitter {
  #parts: Buffer[] = [];
  #length = 0;

  constructor(private readonly maxBytes: number) {}

  push(chunk: Buffer): Line[] {
    const lines: Line[] = [];
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      const bytes = chunk.subarray(start, end);
      if (this.#length === 0 && bytes.length <= this.maxBytes) {
        lines.push({ bytes, cut: false });
      } else {
        this.#keep(bytes);
        lines.push(this.#take());
      }
    }
    this.#keep(chunk.subarray(start));
    return lines;
  }

  /** The last line, if it had no newline. */
  flush(): Line[] {
    return this.#length > 0 ? [this.#take()] : [];
  }

  #keep(part: Buffer): void {
    const room = this.maxBytes - this.#length;
    if (room > 0 && part.length > 0) this.#parts.push(part.subarray(0, room));
    this.#length += part.length;
  }

  #take(): Line {
    const line = { bytes: Buffer.concat(this.#parts), cut: this.#length > this.maxBytes };
    this.#parts = [];
    this.#length = 0;
    return line;
  }
}
