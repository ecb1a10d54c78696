// Bundles each program. A few files load in a fraction of the time and memory that a thousand modules take.
const { mkdir, rm, writeFile } = require('node:fs/promises');
const { dirname, join, relative } = require('node:path');
const { bundleWorkflowCode, DefaultLogger } = require('@temporalio/worker');
const { build } = require('esbuild');

const root = join(__dirname, '..');
const temporalWorker = dirname(require.resolve('@temporalio/worker'));
const PROGRAMS = ['api/main', 'cli/main', 'cli/stack/start', 'server/probe', 'worker'];
const FOR_NODE = { absWorkingDir: root, bundle: true, platform: 'node', target: 'node20' };
/** V8 keeps a program's text in memory, at two bytes a letter if a comment is not ASCII. Names stay, for stack traces. */
const COMPACT = { minifyWhitespace: true, lineLimit: 200, legalComments: 'external' };

/** A library that is loaded with `import()` stays in node_modules, and costs nothing until it is needed. */
const librariesOnDemand = {
  name: 'libraries on demand',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^.]/ }, ({ kind, path }) =>
      kind === 'dynamic-import' ? { path, external: true } : undefined,
    );
  },
};

/** These files of Temporal's worker look for others beside themselves: its native part, WebAssembly and webpack's loaders. */
const IN_PLACE =
  /(@temporalio\/core-bridge\/common|@temporalio\/worker\/lib\/workflow\/bundler|source-map\/lib\/read-wasm)\.js$/;
const temporalInPlace = {
  name: 'Temporal in place',
  setup(bundler) {
    bundler.onLoad({ filter: IN_PLACE }, ({ path }) => ({
      contents: `const fromWorker = require('node:module').createRequire(require.resolve('@temporalio/worker'));
        module.exports = fromWorker('${IN_PLACE.exec(path)[0]}');`,
    }));
  },
};

/** Prisma's query compiler is one string in a module, which Node.js would keep twice: 9 MB in each process. */
const compilerNotKept = {
  name: 'compiler not kept',
  setup(bundler) {
    bundler.onResolve({ filter: /\.wasm-base64\.js$/ }, ({ path }) => ({ path, namespace: 'base64' }));
    bundler.onLoad({ filter: /./, namespace: 'base64' }, ({ path }) => ({
      // Prisma hands it to `Buffer.from`, which asks an object for its value.
      contents: `export const wasm = {
        valueOf: () => require('node:fs').readFileSync(require.resolve('${path}'), 'utf8').split('"')[1],
      };`,
    }));
  },
};

const FOR_PROGRAMS = {
  ...FOR_NODE,
  ...COMPACT,
  outdir: 'dist/programs',
  plugins: [compilerNotKept, librariesOnDemand, temporalInPlace],
  // Optional native parts, which their libraries do without.
  external: ['*.node', 'cpu-features', 'pg-native'],
  logOverride: { 'require-resolve-not-external': 'silent' },
};

/** They share the files in dist/programs/, and each loads those that it needs. */
async function bundlePrograms() {
  await rm(join(root, 'dist/programs'), { recursive: true, force: true });
  const nameOf = (program) => program.replaceAll('/', '-');
  await build({
    ...FOR_PROGRAMS,
    entryPoints: PROGRAMS.map((program) => ({ in: `${program}.ts`, out: nameOf(program) })),
    format: 'esm',
    splitting: true,
    outExtension: { '.js': '.mjs' },
    define: { __dirname: 'import.meta.dirname', __filename: 'import.meta.filename' },
    banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
  });
  // Temporal's worker looks for these beside itself.
  const besideWorker = ['workflow/workflow-worker-thread.js', 'workflow-log-interceptor.js'];
  await build({
    ...FOR_PROGRAMS,
    entryPoints: besideWorker.map((file) => join(temporalWorker, file)),
    entryNames: '[name]',
  });

  for (const program of PROGRAMS) {
    const path = join(root, 'dist', `${program}.js`);
    const bundle = relative(dirname(path), join(root, `dist/programs/${nameOf(program)}.mjs`));
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, `#!/usr/bin/env node\nimport('./${bundle}');\n`, { mode: 0o755 });
  }
}

/** The npm package's entry, whose users share its libraries. */
function bundleClient() {
  return build({
    ...FOR_NODE,
    entryPoints: ['client/index.ts'],
    outdir: 'dist/client',
    packages: 'external',
  });
}

/** The gateway loads a cloud's libraries from a bundle of their own, so that they cost nothing until they are needed. */
const CLOUD_BUNDLES = { aws: 'images/gateway/clouds/aws.ts', google: 'images/gateway/clouds/google.ts' };
const cloudsOnDemand = {
  name: 'clouds on demand',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/(aws|google)\.js$/ }, ({ kind, path }) =>
      kind === 'dynamic-import' ? { path, external: true } : undefined,
    );
  },
};

async function bundleForContainers() {
  const { metafile } = await build({
    ...FOR_NODE,
    ...COMPACT,
    entryPoints: {
      runner: 'images/runner/main.ts',
      gateway: 'images/gateway/main.ts',
      'file-access': 'images/gateway/file-access.ts',
      ...CLOUD_BUNDLES,
    },
    plugins: [cloudsOnDemand],
    outdir: 'dist/bundles',
    metafile: true,
  });
  // Every run waits for the runner to load, and zod alone would take longer than all else in it.
  const library = Object.keys(metafile.outputs['dist/bundles/runner.js'].inputs).find((path) =>
    path.includes('node_modules'),
  );
  if (library) throw new Error(`The runner must need no library, but it imports ${library}`);
}

async function bundleWorkflows() {
  const { code } = await bundleWorkflowCode({
    workflowsPath: join(root, 'workflows/index.ts'),
    logger: new DefaultLogger('WARN'),
  });
  await writeFile(join(root, 'dist/bundles/workflows.js'), code);
}

Promise.all([bundlePrograms(), bundleClient(), bundleForContainers().then(bundleWorkflows)]);
