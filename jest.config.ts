/** @jest-config-loader esbuild-register */
import type { Config } from 'jest';

/** Packages that are slow to load, are ES modules, or whose classes tests share with the source. Each worker loads them once. */
const LOADED_ONCE = ['@aws-sdk', '@cloud-copilot', 'aws-cdk-lib', 'cdk-nag', 'constructs', 'github-slugger', 'marked'];

const config: Config = {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  testPathIgnorePatterns: ['<rootDir>/test/(long|real)/'],
  testEnvironment: '<rootDir>/test/support/environment.js',
  transform: { [`\\.ts$|/node_modules/(${LOADED_ONCE.join('|')})/.*\\.js$`]: '<rootDir>/test/support/transform.js' },
  transformIgnorePatterns: [],
  setupFiles: ['<rootDir>/test/support/offline.ts'],
  testSequencer: '<rootDir>/test/support/sequencer.js',
  // Only a test that hangs should get here, however busy the machine is.
  testTimeout: 150_000,
  // Game days mostly wait on child processes, so four workers help even on two cores.
  maxWorkers: 4,
  // With a limit, even one file runs in a worker, so the reporter's timers stay off the virtual clock.
  workerIdleMemoryLimit: '2GB',
};

export default config;
