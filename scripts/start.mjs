import { spawn } from 'node:child_process';
import { installAndBuild } from './lib/prepare.mjs';
import { PROJECT } from './lib/programs.js';

installAndBuild();

const args = ['--require', 'tsx/cjs', 'scripts/start/main.ts', ...process.argv.slice(2)];
const child = spawn(process.execPath, args, { cwd: PROJECT, stdio: 'inherit' });
child.on('exit', (code) => process.exit(code ?? 1));
// This process stays until the child has cleaned up, so that the prompt does not come back before.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => child.kill(signal));
