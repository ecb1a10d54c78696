module.exports = {
  testEnvironment: 'node',
  roots: ['tests'],
  testMatch: process.env.SLOW ? ['**/slow/*.test.ts'] : ['**/*.test.ts', '!**/slow/**'],
  transform: { '^.+\\.[jt]s$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
  // The CEL library is an ES module, which Node can require and Jest cannot.
  transformIgnorePatterns: ['/node_modules/(?!@marcbachmann/)'],
  globalSetup: './tests/support/global-setup.ts',
  globalTeardown: './tests/support/global-teardown.ts',
  // Each has a stack of its own, and much of a test is waiting.
  maxWorkers: 2,
  testTimeout: 120_000,
};
