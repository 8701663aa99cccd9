import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { CODE_SERVER_CACHE, findCodeServer, findProgram, PROJECT } from './programs.js';

const CODE_SERVER = 'code-server=4.114.0';

/** Runs a program in the project's folder, on this terminal, and says whether it succeeded. */
export function run(program, args, options = {}) {
  return spawnSync(program, args, { cwd: PROJECT, stdio: 'inherit', ...options }).status === 0;
}

/** Runs one of the project's TypeScript tools. */
export function runTypeScript(file, args = []) {
  return run(process.execPath, ['--require', 'tsx/cjs', file, ...args]);
}

/** Installs the dependencies if they are missing or not those of package.json, and builds. */
export function installAndBuild() {
  if (!hasDependencies()) {
    console.log('Installing the dependencies…');
    const args = ['ci', '--include=dev', '--no-audit', '--no-fund'];
    // npm is a batch file on Windows, and those only start through a shell.
    if (!run('npm', args, { shell: process.platform === 'win32' })) process.exit(1);
  }
  if (!run(process.execPath, ['esbuild.js'])) process.exit(1);
}

/** Finds code-server, or has micromamba fetch it from conda-forge into an ignored cache. */
export function obtainCodeServer() {
  if (!findCodeServer() && findProgram('micromamba') && process.platform !== 'win32') {
    console.log('Fetching code-server from conda-forge…');
    const args = ['create', '--yes', '--quiet', '--prefix', CODE_SERVER_CACHE, '--channel', 'conda-forge', CODE_SERVER];
    if (!run('micromamba', args)) fs.rmSync(CODE_SERVER_CACHE, { recursive: true, force: true });
  }
  return findCodeServer();
}

function hasDependencies() {
  const read = (...folders) => JSON.parse(fs.readFileSync(path.join(PROJECT, ...folders, 'package.json'), 'utf8'));
  const { dependencies, devDependencies } = read();
  try {
    const wanted = Object.entries({ ...dependencies, ...devDependencies });
    return wanted.every(([name, version]) => read('node_modules', name).version === version);
  } catch {
    return false;
  }
}
