import { installAndBuild, runTypeScript } from './lib/prepare.mjs';

installAndBuild();
process.exitCode = runTypeScript('test/stress/main.ts', process.argv.slice(2)) ? 0 : 1;
