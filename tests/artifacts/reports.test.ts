import { spawnSync } from 'node:child_process';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { readReport, ReportReader } from '../../domain/artifact/report-reader';
import { countTests, describeCounts, failuresFirst, testId } from '../../domain/artifact/test-results';
import { redactor } from '../../domain/secret/redaction';
import { Reports } from '../../operations/artifacts/reports';
import { madeUp } from '../support/tokens';
import { junit } from './support';

const brief = (report) => readReport(report).map((test) => [testId(test), test.status, test.message]);

test("reads what node:test's own reporter writes", () => {
  const source = `const { describe, it } = require('node:test');
    describe('cart', () => describe('total', () => {
      it('adds', () => {});
      it('rounds <up>', () => require('assert').equal(1, 2));
      it.skip('later');
      it('some day', { todo: true }, () => { throw new Error('not yet'); });
    }));`;
  const { stdout } = spawnSync(process.execPath, ['--test-reporter=junit', '-e', source], { env: {} });

  expect(readReport(stdout.toString()).map((test) => [testId(test), test.status])).toEqual([
    ['cart › total › adds', 'passed'],
    ['cart › total › rounds <up>', 'failed'],
    ['cart › total › later', 'skipped'],
    ['cart › total › some day', 'skipped'],
  ]);
});

test("reads pytest's failures, errors and skips, without its colour codes", () => {
  const report = `<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest">
    <testcase classname="test_x" name="test_ok" time="0.001" />
    <testcase classname="test_x" name="test_bad"><failure message="AssertionError: #x1B[31m&lt;b&gt;&#10;assert 1 == 2">def test_bad():</failure></testcase>
    <testcase classname="test_x" name="test_err"><error message="failed on setup with &quot;no db&quot;">…</error></testcase>
    <testcase classname="test_x" name="test_skip"><skipped type="pytest.skip" message="later">test_x.py:8</skipped></testcase>
    </testsuite></testsuites>`;

  expect(brief(report)).toEqual([
    ['test_x › test_ok', 'passed', ''],
    ['test_x › test_bad', 'failed', 'AssertionError: <b>\nassert 1 == 2'],
    ['test_x › test_err', 'error', 'failed on setup with "no db"'],
    ['test_x › test_skip', 'skipped', 'later'],
  ]);
  expect(describeCounts(countTests(readReport(report)))).toBe('2 failed, 1 skipped, 1 passed');
});

test("reads Surefire's reruns as flaky, and sorts them after the failures", () => {
  const tests =
    readReport(`<testsuite name="shop.CartTest"><properties><property name="a" value="b"/></properties>
    <testcase name="adds" classname="shop.CartTest" time="1,234.5"><system-out><![CDATA[<failure/>]]></system-out></testcase>
    <testcase name="pays" classname="shop.CartTest"><flakyFailure message="timed out"><stackTrace>at</stackTrace></flakyFailure></testcase>
    <testcase name="rounds" classname="shop.CartTest"><failure message="expected: &lt;3&gt;" type="org.opentest4j.AssertionFailedError"><![CDATA[a < b &amp;]]></failure></testcase>
  </testsuite>`);

  expect(failuresFirst(tests)).toMatchObject([
    { name: 'rounds', type: 'org.opentest4j.AssertionFailedError', details: 'a < b &amp;' },
    { name: 'pays', status: 'passed', flaky: true, message: 'timed out' },
    { name: 'adds', status: 'passed', flaky: false, seconds: 1234.5 },
  ]);
});

test("takes jest-junit's message from its text, which may have raw colour codes", () => {
  const report = `<testsuites><testsuite name="undefined">
    <testcase classname=" adds" name=" adds"><failure>Error: \x1b[2mexpect(\x1b[22mreceived)\n  at sum.test.js:3</failure></testcase>
  </testsuite></testsuites>`;
  expect(brief(report)).toEqual([['adds', 'failed', 'Error: expect(received)']]);
});

test('reads a TRX file, whose classes come after its results', () => {
  const tests = readReport(`<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Results>
    <UnitTestResult testId="1" testName="Shop.CartTests.Adds" duration="00:01:01.5000000" outcome="Passed" />
    <UnitTestResult testId="2" testName="Rounds" outcome="Failed"><Output><ErrorInfo>
      <Message>Assert.Equal() Failure</Message><StackTrace>at Cart.cs:line 7</StackTrace></ErrorInfo></Output></UnitTestResult>
    <UnitTestResult testId="3" testName="Later" outcome="NotExecuted" />
    </Results><TestDefinitions>
    <UnitTest id="2"><TestMethod className="Shop.CartTests" name="Rounds" /></UnitTest>
    <UnitTest id="1"><TestMethod className="Shop.CartTests" name="Adds" /></UnitTest>
    </TestDefinitions></TestRun>`);

  expect(tests).toMatchObject([
    { suite: 'Shop.CartTests', name: 'Adds', status: 'passed', seconds: 61.5 },
    { suite: 'Shop.CartTests', name: 'Rounds', details: 'Assert.Equal() Failure\nat Cart.cs:line 7' },
    { name: 'Later', status: 'skipped' },
  ]);
});

const REPORT = junit({ adds: null, rounds: 'a &lt; b', pays: null });

test('a BOM, CRLF and comments change nothing', () => {
  const saved = `\uFEFF${REPORT.replace('<testsuites>', '<!-- a <b> -->\n$&').replaceAll('\n', '\r\n')}  `;
  expect(readReport(saved)).toEqual(readReport(REPORT));
  expect(readReport(saved)).toHaveLength(3);
});

test('the tests are the same wherever the text is cut, and a report that ends early passes no half-written test', () => {
  const whole = readReport(REPORT);
  fc.assert(
    fc.property(fc.nat(REPORT.length), (at) => {
      const reader = new ReportReader();
      reader.write(REPORT.slice(0, at));
      reader.write(REPORT.slice(at));
      expect(reader.end()).toEqual(whole);
      const start = readReport(REPORT.slice(0, at)) ?? [];
      expect(start).toEqual(whole.slice(0, start.length));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('other XML is no report, and neither is one that nests without end or has too many tests', () => {
  expect(readReport('<coverage><testsuite><testcase name="a"/></testsuite></coverage>')).toBeUndefined();
  expect(readReport('')).toBeUndefined();
  expect(readReport('<testsuite>'.repeat(1_000_000))).toBeUndefined();
  expect(readReport('<testsuites/>')).toEqual([]);

  const [fits, full] = [new ReportReader(3), new ReportReader(2)];
  for (const reader of [fits, full]) reader.write(REPORT);
  expect([fits.end().length, full.end(), full.isTooLarge]).toEqual([3, undefined, true]);
});

test("a DTD's entities are not expanded", () => {
  const report = `<!DOCTYPE x [<!ENTITY a "aaaa">]><testsuite><testcase name="&a;"/></testsuite>`;
  expect(readReport(report)).toMatchObject([{ name: '&a;' }]);
});

async function stored(reports, report) {
  const { content, tests } = reports.read('junit.xml', Readable.from([Buffer.from(report)]));
  await buffer(content);
  return tests();
}

test('a secret that an entity or a colour code hides is in no field, and no start of it where one is cut', async () => {
  const value = `k${madeUp(30)}`;
  const hidden = `&#107;\x1b[0m${value.slice(1)}`;
  const report = `<testsuite name="${hidden}" file="${hidden}"><testcase name="${hidden}">
    <failure type="${hidden}" message="${'.'.repeat(1000)}${hidden}">${hidden}</failure></testcase></testsuite>`;

  const mark = '[redacted:KEY]';
  expect(await stored(new Reports(redactor([{ name: 'KEY', value }])), report)).toMatchObject([
    { suite: mark, name: mark, file: mark, type: mark, message: '.'.repeat(1000) + mark, details: mark },
  ]);
});

test("a small report cannot fill the memory by repeating its suite's long name", async () => {
  const reports = new Reports((text) => text);
  const suite = `<testsuite name="${'n'.repeat(1_000_000)}" file="${'f'.repeat(500)}">`;
  expect(await stored(reports, suite + '<testcase/>'.repeat(50_000))).toBeUndefined();
  expect(reports.notices()).toEqual([expect.stringMatching(/40 MB of results, .*: junit.xml$/)]);

  const failures = await stored(reports, suite + '<testcase><failure>no</failure></testcase>'.repeat(1001));
  expect(failures.slice(999)).toMatchObject([{ details: 'no' }, { message: 'no', details: '' }]);
});
