/** @jest-config-loader esbuild-register */
import type { Config } from 'jest';
import base from '../../jest.config';

const config: Config = {
  ...base,
  rootDir: '../..',
  roots: ['<rootDir>/test/real'],
  testPathIgnorePatterns: [],
  testTimeout: 180_000,
  // Files share .cache/, and install into it as they load.
  maxWorkers: 1,
  // Lists every check, and so the reason for each that is skipped.
  verbose: true,
};

export default config;
