import { dirname } from 'node:path';

/** Where this package is installed. Shell files and bundles are found from here, from the source and dist/ alike. */
export const PACKAGE_ROOT = dirname(require.resolve('asg-drain/package.json'));
