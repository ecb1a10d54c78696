module.exports = {
  testEnvironment: 'node',
  roots: ['tests'],
  transform: { '^.+\\.ts$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
  globalSetup: './tests/support/global-setup.ts',
  globalTeardown: './tests/support/global-teardown.ts',
  // Suites share one engine and its few slots.
  maxWorkers: 1,
  testTimeout: 120_000,
};
