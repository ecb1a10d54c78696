import { editsIn, linesOf, placeOf, withoutEdit } from '../../domain/proof/hunks';
import { partOf, programsRunBy } from '../../domain/proof/parts';
import { factsOf, isMixed, splitFile, versionIn } from '../../domain/proof/split';

const NO_HINTS = { declared: new Set<string>(), programs: new Set<string>() };
const OLD_CODE = { code: 'old', tests: 'new' } as const;
const OLD_TESTS = { code: 'new', tests: 'old' } as const;

const split = (path, old, fresh) =>
  splitFile({ path, texts: { old, new: fresh }, isRemoved: fresh === '' }, NO_HINTS);
const textIn = (file, sides) => (versionIn(file, sides) as { text: string }).text;

test.each(
  Object.entries({
    code: `src/price.ts lib/contest.js README.md tsconfig.json pkg/__init__.py src/lib.rs cmd/main.go Makefile
      src/main/java/shop/test/Probe.java Shop/Cart.cs src/Requests/Get.cs src/latest.js`,
    tests: `test.js src/price.test.tsx test/unit/a.js src/__snapshots__/a.js.snap test/fixtures/app/package.json
      test/apps/one/package.json tests/__init__.py shop/test_cart.py shop/tests.py tests/cart.rs src/cart/tests.rs
      cart_test.go testdata/go.mod src/test/java/CartTest.java src/test/resources/pom.xml Shop.Tests/Cart.cs
      Shop.UnitTests/Cart.cs src/a.test.js.snapshot ui/a.spec.ts-snapshots/home.png src/__image_snapshots__/a.png
      cmd/help.golden Shop/Cart.verified.txt internal/testutil/db.go integration_tests/cart.py features/cart.feature`,
    harness: `.npmrc jest.config.js web/vitest.config.mts .mocharc.yml src/setupTests.ts tests/conftest.py pytest.ini
      tox.ini .cargo/config.toml .mvn/maven.config src/test/resources/junit-platform.properties all.runsettings`,
    dependencies: `package.json e2e/package.json yarn.lock requirements-test.txt tests/requirements.txt uv.lock
      Cargo.lock go.sum vendor/a/a_test.go pom.xml build.gradle.kts tests/Shop.Tests/Shop.Tests.csproj`,
  }),
)('the usual names of %s', (part, paths) => {
  expect(paths.split(/\s+/).filter((path) => partOf(path, NO_HINTS) !== part)).toEqual([]);
});

test('a script whose name may be that of a test is one only if it checks something', () => {
  const partWith = (path, text) => split(path, '', text).changed;

  expect(partWith('src/api-spec.ts', 'export const isId = (id) => ID.test(id);')).toEqual(['code']);
  expect(partWith('src/api-spec.ts', "it('a', f);")).toEqual(['tests']);
  expect(partWith('test/api-spec.ts', 'run();')).toEqual(['tests']);
  expect(partWith('src/test-setup.ts', 'run();')).toEqual(['tests']);
});

test('what the test command runs is harness, unless the repository declares it a test', () => {
  const programs = programsRunBy(['./ci/all.sh && node --no-warnings check.js', 'node cli.js && make test']);
  const hints = { ...NO_HINTS, programs };

  expect(['ci/all.sh', 'check.js', 'Makefile', 'cli.js'].map((path) => partOf(path, hints))).toEqual([
    ...['harness', 'harness', 'harness'],
    'code',
  ]);
  expect(programsRunBy(['just test'])).toContain('justfile');
  expect(partOf('check.js', { programs, declared: new Set(['check.js']) })).toBe('tests');
});

test("a package.json's scripts go with the tests, its exports with the code, and its dependencies are always new", () => {
  const manifest = (age) => ({ main: age, scripts: { test: age }, devDependencies: { [age]: '1' } });
  const file = split('package.json', JSON.stringify(manifest('old')), JSON.stringify(manifest('new')));

  expect(JSON.parse(textIn(file, OLD_CODE))).toEqual({ ...manifest('new'), main: 'old' });
  expect(JSON.parse(textIn(file, OLD_TESTS))).toEqual({ ...manifest('new'), scripts: { test: 'old' } });
  expect(factsOf([file]).harnessChanged).toEqual(['package.json']);
});

test.each([
  [
    'pyproject.toml',
    '[project]\ndependencies = ["DEP"]\n[tool.pytest.ini_options]\naddopts = "RUN"\n[tool.ruff]\n',
  ],
  ['setup.cfg', '[tool:pytest]\r\naddopts = RUN\r\n[options]\r\ninstall_requires = DEP\r\n'],
  ['Cargo.toml', '[lib]\ntest = RUN\n[dependencies]\nDEP = "1"\n'],
  [
    'pom.xml',
    '<plugin><artifactId>maven-surefire-plugin</artifactId>\n<skip>RUN</skip></plugin>\n<version>DEP</version>',
  ],
  ['build.gradle', 'test {\n  filter {\n    RUN\n  }\n}\ndependencies {\n  testImplementation "DEP"\n}\n'],
  ['A.Tests/A.Tests.csproj', '<Compile Remove="RUN" />\n<PackageReference Include="DEP" />'],
])('%s is harness where it decides how tests run, and otherwise dependencies', (path, text) => {
  const changing = (words) => split(path, text, text.replace(words, 'other'));

  expect(versionIn(changing(/DEP/), OLD_TESTS)).toBe('new');
  expect(versionIn(changing(/RUN/), OLD_TESTS)).toBe('old');
  expect(factsOf([changing(/DEP/)]).harnessChanged).toEqual([]);
  expect(factsOf([changing(/RUN|DEP/g)]).harnessChanged).toEqual([path]);
  expect(isMixed(changing(/RUN|DEP/g))).toBe(true);
});

describe('tests in a source file', () => {
  const rust = (code, tests) =>
    `pub fn f() { ${code} }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { ${tests} }\n}\n`;

  test("Rust's closing module is taken apart from the code", () => {
    const file = split('src/lib.rs', rust('old', 'old'), rust('new', 'new'));

    expect(textIn(file, OLD_CODE)).toBe(rust('old', 'new'));
    expect(textIn(file, OLD_TESTS)).toBe(rust('new', 'old'));
    expect(split('src/lib.rs', rust('old', 'old'), rust('new', 'old')).changed).toEqual(['code']);
  });

  test('the line that names a new file of tests goes with that file', () => {
    const file = split('src/lib.rs', 'fn old() {}\n', '#[cfg(test)]\nmod tests;\nfn new() {}\n');

    expect(textIn(file, OLD_TESTS).trim()).toBe('fn new() {}');
    expect(isMixed(split('src/cart.rs', '', file.texts.new))).toBe(true);
  });

  test.each([
    ['src/lib.rs', `${rust('1', 'AGE')}\npub fn g() {}\n`],
    ['cart.py', 'def f():\n    """\n    >>> f()\n    AGE\n    """\n'],
    ['cart.ts', 'export const a = 1;\nif (import.meta.vitest) { AGE }\n'],
  ])('others cannot be: %s', (path, text) => {
    const altered = split(path, text, text.replace('AGE', 'other'));

    expect([isMixed(altered), altered.keepsOldTests]).toEqual([true, false]);
    expect(split(path, '', text)).toMatchObject({ changed: ['code', 'tests'], keepsOldTests: true });
  });
});

test('tests that are skipped or removed are named, and those that are added or moved are not', () => {
  const [one, two] = ["it('a', f);\n", "it('a', f);\nit('b', f);\n"];
  const disabled = (...files) => factsOf(files).testsDisabled;

  expect(disabled(split('a.test.js', one, one.replace('it', 'it.skip')))).toEqual(['a.test.js']);
  expect(disabled(split('test_a.py', 'def test_a(): 1', '@pytest.mark.skip\ndef test_a(): 1'))).toHaveLength(
    1,
  );
  expect(disabled(split('a.test.js', two, one))).toEqual(['a.test.js']);
  expect(disabled(split('test/a.js', 'assert(f());', ''))).toEqual(['test/a.js']);
  expect(disabled(split('a.test.js', two, `// ${two}`))).toEqual(['a.test.js']);
  expect(disabled(split('a.test.js', `${one}ID.test(id);`, one))).toEqual([]);
  expect(disabled(split('test/input.json', '{}', ''))).toEqual([]);
  expect(disabled(split('a.test.js', one, two))).toEqual([]);
  expect(disabled(split('a.test.js', two, ''), split('b.test.js', '', two))).toEqual([]);
});

test('each hunk can be taken out alone, and one of only comments is not worth trying', () => {
  const [before, after] = [linesOf('a\nb\nc\nd\ne'), linesOf('// why\na\nB\nB\nc\ne')];
  const edits = editsIn(
    '@@ -0,0 +1 @@\n+// why\n@@ -2 +3,2 @@\n-b\n+B\n+B\n@@ -4 +5,0 @@\n-d',
    before,
    after,
  );

  expect(editsIn('@@ -0,0 +1 @@', [], ['/* why */ run();'])).toHaveLength(1);
  expect(edits.map((edit) => placeOf('f', edit))).toEqual([
    { path: 'f', start: 3, end: 4 },
    { path: 'f', start: 5, end: 5 },
  ]);
  expect(edits.map((edit) => withoutEdit(after, edit))).toEqual([
    '// why\na\nb\nc\ne',
    '// why\na\nB\nB\nc\nd\ne',
  ]);
});
