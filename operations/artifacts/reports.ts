import { ReportReader } from '../../domain/artifact/report-reader';
import type { TestCase } from '../../domain/artifact/test-results';
import { someOf, storable } from '../../domain/common/text';
import type { Redact } from '../../domain/secret/redaction';
import type { NewArtifact } from '../../store/artifacts';

const MAX_TESTS = 100_000;
const MAX_NAMED = 5;

/** Reads the tests in a run's reports while those are being stored. */
export class Reports {
  #room = MAX_TESTS;
  readonly #unread: string[] = [];

  constructor(private readonly redact: Redact) {}

  read(name: string, chunks: AsyncIterable<Buffer>): Pick<NewArtifact, 'content' | 'tests'> {
    const [reader, decoder] = [new ReportReader(this.#room), new TextDecoder()];
    async function* content(): AsyncGenerator<Buffer> {
      for await (const chunk of chunks) {
        reader.write(decoder.decode(chunk, { stream: true }));
        yield chunk;
      }
    }
    const tests = (): TestCase[] | undefined => {
      const found = reader.end();
      this.#room -= found?.length ?? 0;
      if (reader.isTooLarge) this.#unread.push(name);
      return found?.map((test) => this.#clean(test));
    };
    return { content: content(), tests };
  }

  notices(): string[] {
    if (this.#unread.length === 0) return [];
    const names = someOf(this.#unread.slice(0, MAX_NAMED), this.#unread.length);
    return [
      `At most ${MAX_TESTS} tests of a run are read, so these reports are kept only as files: ${names}`,
    ];
  }

  /** The file is redacted already, but colour codes or entities may have hidden a secret in a message. */
  #clean(test: TestCase): TestCase {
    const { suite, name, file, type, message, details } = test;
    return {
      ...test,
      suite: storable(suite),
      name: storable(name),
      file: file && storable(file),
      type: type && storable(type),
      message: storable(this.redact(message)),
      details: storable(this.redact(details)),
    };
  }
}
