// npm runs this after an install, before a pack, and in its own clone when it installs from a git URL.
import fs from 'node:fs';
import path from 'node:path';
import { run } from './lib/prepare.mjs';
import { PROJECT } from './lib/programs.js';

/**
 * Under `npm install -g GIT_URL`, npm hands `-g` down to the install in its temporary clone. That installs no
 * dependencies, and puts a link to the clone where the package is about to be unpacked.
 */
function mendGlobalInstall({ npm_config_global: isGlobal, npm_config_global_prefix: prefix }) {
  if (isGlobal !== 'true' || !path.basename(PROJECT).startsWith('git-clone')) return true;
  const place = path.join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'hailtree');
  if (fs.lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink() && fs.realpathSync(place) === PROJECT) {
    fs.unlinkSync(place);
    fs.mkdirSync(place);
  }
  const args = ['ci', '--include=dev', '--ignore-scripts', '--global=false', '--prefix=.', '--no-audit', '--no-fund'];
  return fs.existsSync(path.join(PROJECT, 'node_modules')) || run('npm', args, { shell: process.platform === 'win32' });
}

process.exitCode = mendGlobalInstall(process.env) && run(process.execPath, ['esbuild.js']) ? 0 : 1;
