const { CI_SUITES, RELEASE_SUITES } = require('./tests/long-suites');

const files = (suites) => suites.map((suite) => `**/tests/${suite}.test.ts`);
const SELECTIONS = {
  quick: ['**/*.test.ts', ...files([...CI_SUITES, ...RELEASE_SUITES]).map((file) => `!${file}`)],
  ci: files(CI_SUITES),
  all: ['**/*.test.ts'],
};

module.exports = {
  testEnvironment: 'node',
  roots: ['tests'],
  testMatch: SELECTIONS[process.env.SUITES ?? 'quick'],
  transform: { '^.+\\.[jt]s$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
  // CEL and secretlint are ES modules, which Node can require and Jest cannot.
  transformIgnorePatterns: ['/node_modules/(?!@marcbachmann/|@secretlint/)'],
  globalSetup: './tests/support/global-setup.ts',
  globalTeardown: './tests/support/global-teardown.ts',
  // Each has a stack of its own, and much of a test is waiting.
  maxWorkers: 2,
  testTimeout: 120_000,
};
