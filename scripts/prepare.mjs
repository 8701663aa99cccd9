// npm runs this after an install, before a pack, and in its own clone when it installs from a git URL.
import fs from 'node:fs';
import path from 'node:path';
import { run } from './lib/prepare.mjs';
import { PROJECT } from './lib/programs.js';

/** Under `npm install -g GIT_URL`, npm hands `-g` down to the install in its clone, which then installs nothing there. */
function installInClone({ npm_config_global: isGlobal, npm_config_install_links: copies }) {
  if (isGlobal !== 'true' || !path.basename(PROJECT).startsWith('git-clone')) return true;
  if (copies !== 'true') {
    console.error(
      'Add --install-links to this command. Without it, npm installs a link to a clone that it then deletes.',
    );
    return false;
  }
  const args = ['ci', '--include=dev', '--ignore-scripts', '--global=false', '--prefix=.', '--no-audit', '--no-fund'];
  return fs.existsSync(path.join(PROJECT, 'node_modules')) || run('npm', args, { shell: process.platform === 'win32' });
}

process.exitCode = installInClone(process.env) && run(process.execPath, ['esbuild.js']) ? 0 : 1;
