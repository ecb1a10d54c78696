import { join, relative } from 'node:path';
import ts from 'typescript';

const ROOT = join(__dirname, '../..');

function compile(file, isNeeded = () => true) {
  const { config } = ts.readConfigFile(join(ROOT, 'tsconfig.json'), ts.sys.readFile);
  const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, ROOT);
  const host = ts.createCompilerHost(options);
  host.fileExists = (path) => isNeeded(relative(ROOT, path)) && ts.sys.fileExists(path);
  return ts.createProgram([join(ROOT, file)], options, host);
}

test('a call or a handler that does not fit its route does not compile', () => {
  // Reading the operations and their libraries would take most of the time.
  const program = compile('tests/client/mismatches.ts', (path) => !path.startsWith('operations/'));
  const file = program.getSourceFile(program.getRootFileNames()[0]);
  const errors = program.getSemanticDiagnostics(file).map(({ start, messageText }) => ({
    line: file.getLineAndCharacterOfPosition(start).line + 1,
    message: ts.flattenDiagnosticMessageText(messageText, '\n'),
  }));
  expect(errors).toEqual([]);
});

test("the package's types need none of the server's", () => {
  const files = compile('client/index.ts')
    .getSourceFiles()
    .map(({ fileName }) => relative(ROOT, fileName));
  expect(files).toContain('api/routes/runs.ts');
  const ours = files.filter((file) => !file.includes('node_modules/'));
  expect(ours.filter((file) => !/^(client|domain|api\/routes)\//.test(file))).toEqual([]);
  expect(files.filter((file) => /node_modules\/(@prisma|@temporalio|@types\/express)/.test(file))).toEqual(
    [],
  );
});
