const js = require('@eslint/js');
const { defineConfig } = require('eslint/config');
const reactHooks = require('eslint-plugin-react-hooks');
const ts = require('typescript-eslint');

/** The folders that each folder may import from. Everything else of ours is refused. */
const layers = {
  domain: [],
  store: ['domain'],
  integrations: ['domain'],
  operations: ['store', 'integrations', 'domain'],
  api: ['operations', 'domain'],
  activities: ['operations', 'store', 'integrations', 'images', 'domain'],
  jobs: ['activities', 'operations', 'store', 'integrations', 'domain'],
  workflows: ['domain'],
  images: ['domain'],
  client: ['domain'],
  cli: ['client', 'domain'],
  web: ['client', 'domain'],
};

function layer(folder, allowed, { files = `${folder}/**/*.{ts,tsx}`, typesFrom = [], depth = 1 } = {}) {
  const patterns = Object.keys(layers)
    .filter((other) => other !== folder && !allowed.includes(other))
    .map((other) => ({
      regex: `^(\\.\\./){${depth},}${other}(/|$)`,
      allowTypeImports: typesFrom.includes(other),
      message: `${folder}/ may import only from: ${allowed.join(', ') || 'itself'}.`,
    }));
  return { files: [files], rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] } };
}

module.exports = defineConfig(
  { ignores: ['dist/', 'store/generated/'] },
  js.configs.recommended,
  { rules: { curly: ['error', 'multi-line'] } },
  {
    files: ['**/*.js'],
    languageOptions: {
      sourceType: 'commonjs',
      globals: { __dirname: 'readonly', process: 'readonly', WebAssembly: 'readonly' },
    },
  },
  {
    files: ['{tests,bench}/**/*.ts'],
    extends: [ts.configs.recommended],
    rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreUsingDeclarations: true }] },
  },
  {
    files: ['**/*.{ts,tsx,mts}'],
    ignores: ['{tests,bench}/**'],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': 'off',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  { files: ['web/**/*.{ts,tsx}'], extends: [reactHooks.configs.flat.recommended] },
  Object.entries(layers).map(([folder, allowed]) => layer(folder, allowed)),
  // From there, ../workflows is operations/workflows.
  layer('operations', layers.operations, { files: 'operations/*/*.ts', depth: 2 }),
  layer('workflows', layers.workflows, { typesFrom: ['activities'] }),
  // The client is typed from the tables of routes, which must not lead on to the server.
  layer('client', layers.client, { typesFrom: ['api'] }),
  layer('api', ['domain'], { files: 'api/routes/*.ts' }),
  // `up` and `down` run the stack, so they know more than its HTTP API.
  layer('cli', ['client', 'activities', 'store', 'integrations', 'domain'], { files: 'cli/stack/**/*.ts' }),
);
