import { z } from 'zod';

/** Worst first. An `error` is a test that threw, where its runner tells that from a failed assertion. */
export const TestStatus = z.enum(['failed', 'error', 'skipped', 'passed']);
export type TestStatus = z.infer<typeof TestStatus>;

export const TestCase = z
  .object({
    suite: z.string().describe('Its class, file or group. It may be empty'),
    name: z.string(),
    file: z.string().nullable(),
    status: TestStatus,
    flaky: z.boolean().describe('It passed only when its runner tried it again'),
    seconds: z.number().nullable(),
    type: z.string().nullable().describe('The kind of failure, such as AssertionError'),
    message: z.string(),
    details: z.string().describe("The start of a failure's full text"),
  })
  .meta({ id: 'TestCase' });
export type TestCase = z.infer<typeof TestCase>;

export const TestCounts = z.record(TestStatus, z.int());
export type TestCounts = z.infer<typeof TestCounts>;

export const TestQuery = z.strictObject({ limit: z.coerce.number().int().min(1).max(100_000).default(200) });
export type TestQuery = z.infer<typeof TestQuery>;

export const TestResults = z
  .object({
    counts: TestCounts.describe('Of all tests, whatever the limit'),
    items: z.array(TestCase).describe('Failures first'),
  })
  .meta({ id: 'TestResults' });
export type TestResults = z.infer<typeof TestResults>;

/** What a person calls the test. It is the same in every run. */
export function testId({ suite, name }: Pick<TestCase, 'suite' | 'name'>): string {
  return suite ? `${suite} › ${name}` : name;
}

export function isFailure({ status }: Pick<TestCase, 'status'>): boolean {
  return status === 'failed' || status === 'error';
}

export function countTests(tests: TestCase[]): TestCounts {
  const counts = { failed: 0, error: 0, skipped: 0, passed: 0 };
  for (const { status } of tests) counts[status]++;
  return counts;
}

/** Such as "2 failed, 40 passed". */
export function describeCounts({ failed, error, skipped, passed }: TestCounts): string {
  const parts = Object.entries({ failed: failed + error, skipped, passed }).filter(([, count]) => count > 0);
  return parts.map(([word, count]) => `${count} ${word}`).join(', ') || 'No test ran';
}

export function failuresFirst(tests: TestCase[]): TestCase[] {
  const rank = (test: TestCase): number =>
    isFailure(test) ? 0 : test.flaky ? 1 : test.status === 'skipped' ? 2 : 3;
  return tests.toSorted((a, b) => rank(a) - rank(b));
}
