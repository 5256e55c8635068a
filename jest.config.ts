/** @jest-config-loader esbuild-register */
import type { Config } from 'jest';

const config: Config = {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  testPathIgnorePatterns: ['<rootDir>/test/real/'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2023' } }] },
  // A dynamic import names the compiled file.
  moduleNameMapper: { '^(\\.\\./aws/cloud-map|\\./e[ck]s/index)\\.js$': '$1' },
  setupFiles: ['<rootDir>/test/support/offline.ts'],
  // Jest's sandbox makes each look-up of a global slow, and the virtual clock's tests are bound by those.
  sandboxInjectedGlobals: ['Object', 'Array', 'String', 'Number', 'JSON', 'Math'],
  testTimeout: 60_000,
  // Most tests wait on child processes, so two workers help even on two cores.
  maxWorkers: 2,
};

export default config;
