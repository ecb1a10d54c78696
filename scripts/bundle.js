// Bundles the code that runs somewhere other than plain Node: in containers, and in Temporal's isolate.
const { writeFile } = require('node:fs/promises');
const { join } = require('node:path');
const { bundleWorkflowCode, DefaultLogger } = require('@temporalio/worker');
const { build } = require('esbuild');

const root = join(__dirname, '..');

async function bundle() {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: {
      runner: 'images/runner/main.ts',
      gateway: 'images/gateway/main.ts',
      'file-access': 'images/gateway/file-access.ts',
    },
    outdir: 'dist/bundles',
    bundle: true,
    platform: 'node',
    target: 'node20',
    metafile: true,
  });
  // Every run waits for the runner to load, and zod alone would take longer than all else in it.
  const library = Object.keys(metafile.outputs['dist/bundles/runner.js'].inputs).find((path) =>
    path.includes('node_modules'),
  );
  if (library) throw new Error(`The runner must need no library, but it imports ${library}`);

  const { code } = await bundleWorkflowCode({
    workflowsPath: join(root, 'dist/workflows/index.js'),
    logger: new DefaultLogger('WARN'),
  });
  await writeFile(join(root, 'dist/bundles/workflows.js'), code);
}

bundle();
