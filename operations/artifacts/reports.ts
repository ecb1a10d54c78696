import { ReportReader } from '../../domain/artifact/report-reader';
import { isFailure, type TestCase } from '../../domain/artifact/test-results';
import { formatBytes, MB, someOf } from '../../domain/common/text';
import type { Redact } from '../../domain/secret/redaction';
import type { NewArtifact } from '../../store/artifacts';

const MAX_TESTS = 100_000;
const MAX_WITH_DETAILS = 1000;
/** The API and a proof hold all of a run's tests in memory. */
const MAX_JSON_LENGTH = 40 * MB;
const MAX_NAMED = 5;

/** Reads the tests in a run's reports while those are being stored. */
export class Reports {
  #room = { tests: MAX_TESTS, details: MAX_WITH_DETAILS, length: MAX_JSON_LENGTH };
  readonly #unread: string[] = [];

  constructor(private readonly redact: Redact) {}

  read(name: string, chunks: AsyncIterable<Buffer>): Pick<NewArtifact, 'content' | 'tests'> {
    const [reader, decoder] = [new ReportReader(this.#room.tests, this.redact), new TextDecoder()];
    async function* content(): AsyncGenerator<Buffer> {
      for await (const chunk of chunks) {
        reader.write(decoder.decode(chunk, { stream: true }));
        yield chunk;
      }
    }
    const tests = (): TestCase[] | undefined => {
      const found = reader.end();
      const admitted = found && this.#admit(found);
      if (reader.isTooLarge || (found && !admitted)) this.#unread.push(name);
      return admitted;
    };
    return { content: content(), tests };
  }

  notices(): string[] {
    if (this.#unread.length === 0) return [];
    const names = someOf(this.#unread.slice(0, MAX_NAMED), this.#unread.length);
    return [
      `At most ${MAX_TESTS} tests of a run are read, with ${formatBytes(MAX_JSON_LENGTH)} of results, so these reports are kept only as files: ${names}`,
    ];
  }

  /** Undefined if their text does not fit. Of a great many failures, the later ones keep only their message. */
  #admit(found: TestCase[]): TestCase[] | undefined {
    let { details, length } = this.#room;
    const tests = found.map((test) => (isFailure(test) && details-- <= 0 ? { ...test, details: '' } : test));
    for (const test of tests) length -= JSON.stringify(test).length;
    if (length < 0) return undefined;
    this.#room = { tests: this.#room.tests - tests.length, details, length };
    return tests;
  }
}
