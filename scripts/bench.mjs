import { installAndBuild, obtainCodeServer, runTypeScript } from './lib/prepare.mjs';

installAndBuild();
obtainCodeServer();
process.exitCode = runTypeScript('test/bench/main.ts', process.argv.slice(2)) ? 0 : 1;
