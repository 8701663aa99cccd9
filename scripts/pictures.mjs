import { installAndBuild, obtainCodeServer, runTypeScript } from './lib/prepare.mjs';

installAndBuild();
obtainCodeServer();
process.exitCode = runTypeScript('scripts/pictures/main.ts', process.argv.slice(2)) ? 0 : 1;
