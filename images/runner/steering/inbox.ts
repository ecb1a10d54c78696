// People's messages, from the files that the worker adds to the run's volume until the model has them.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { SentMessage } from '../../../domain/sandbox/sandbox';
import { encodeFrame } from '../../frames';
import { MESSAGES } from '../../layout';
import { printFrames } from '../print';
import { unlessItThrows } from '../unless-it-throws';

/** The CLI has the message, then a model call has carried it, and then the model has accepted that call. */
type Stage = 'handed' | 'sent' | 'read';

export class Inbox {
  readonly #stages = new Map<string, Stage>();
  readonly #previews = new Map<string, number>();

  constructor(inPrompt: string[] = []) {
    for (const id of inPrompt) this.#stages.set(id, 'handed');
  }

  /** The texts that the CLI has not had yet, oldest first. */
  take(): string[] {
    const messages = this.#waiting();
    for (const { id } of messages) this.#stages.set(id, 'handed');
    return messages.map(({ text }) => text);
  }

  /** For a hook whose words are not saved. It shows only what has had to wait twice, and that is still to be taken. */
  preview(): string[] {
    return this.#waiting().flatMap(({ id, text }) => {
      const count = (this.#previews.get(id) ?? 0) + 1;
      this.#previews.set(id, count);
      return count === 2 ? [`${text}\n(You will be shown this once more, after a call that succeeds.)`] : [];
    });
  }

  markSent(): void {
    this.#advance('handed', 'sent');
  }

  markRead(): void {
    const ids = this.#advance('sent', 'read');
    if (ids.length > 0) printFrames(encodeFrame({ kind: 'read', at: Date.now(), ids }));
  }

  /** For when the CLI has ended without passing them on. */
  takeBack(): void {
    for (const [id, stage] of this.#stages) if (stage !== 'read') this.#stages.delete(id);
  }

  #waiting(): SentMessage[] {
    const messages = [];
    for (const name of unlessItThrows(() => readdirSync(MESSAGES).sort()) ?? []) {
      if (this.#stages.has(name.replace(/.*_/, ''))) continue;
      const message = unlessItThrows(
        () => JSON.parse(readFileSync(join(MESSAGES, name), 'utf8')) as SentMessage,
      );
      // Docker is still writing it, and later ones must not overtake it.
      if (!message) break;
      messages.push(message);
    }
    return messages;
  }

  #advance(from: Stage, to: Stage): string[] {
    const ids = [...this.#stages].filter(([, stage]) => stage === from).map(([id]) => id);
    for (const id of ids) this.#stages.set(id, to);
    return ids;
  }
}
