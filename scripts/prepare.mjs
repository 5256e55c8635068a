// Builds what the package ships. `npx asg-drain` in a checkout runs this too, and needs no declarations.
import './build.mjs';

if (process.env.npm_command !== 'exec') await import('./types.mjs');
