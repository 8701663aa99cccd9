const fs = require('node:fs');
const path = require('node:path');

const PROJECT = path.resolve(__dirname, '..', '..');
const CODE_SERVER_CACHE = path.join(PROJECT, '.cache', 'code-server');

/** The first of these programs that is on PATH. */
function findProgram(...names) {
  const folders = (process.env.PATH ?? '').split(path.delimiter).filter(Boolean);
  const suffixes = process.platform === 'win32' ? ['.exe', '.cmd'] : [''];
  const files = names.flatMap((name) => suffixes.map((suffix) => name + suffix));
  return files.flatMap((file) => folders.map((folder) => path.resolve(folder, file))).find(fs.existsSync);
}

function findCodeServer() {
  const cached = path.join(CODE_SERVER_CACHE, 'bin', 'code-server');
  return process.env.CODE_SERVER || (fs.existsSync(cached) ? cached : findProgram('code-server'));
}

/** The headless shell comes first, since it starts none of a browser's own windows and services. */
function findChromium() {
  const onMac = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';
  const found =
    process.env.CHROMIUM || findProgram('chromium-headless-shell', 'chromium', 'google-chrome', 'chromium-browser');
  return found ?? (fs.existsSync(onMac) ? onMac : undefined);
}

module.exports = { PROJECT, CODE_SERVER_CACHE, findProgram, findCodeServer, findChromium };
