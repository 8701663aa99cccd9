// npm runs this after an install, before a pack, and in its own clone when it installs from a git URL.
import { createRequire } from 'node:module';
import { run } from './lib/prepare.mjs';

function hasBundler() {
  try {
    return Boolean(createRequire(import.meta.url).resolve('esbuild'));
  } catch {
    return false;
  }
}

// Under `npm install -g`, npm hands the flag down to its install in the clone, which then installs nothing there.
const args = ['ci', '--include=dev', '--ignore-scripts', '--global=false', '--prefix', '.', '--no-audit', '--no-fund'];
const isInstalled = hasBundler() || run('npm', args, { shell: process.platform === 'win32' });
process.exitCode = isInstalled && run(process.execPath, ['esbuild.js']) ? 0 : 1;
