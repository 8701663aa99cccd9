const fs = require('node:fs');
const path = require('node:path');
const { PROJECT } = require('./programs.js');

/** The arguments and environment of a code-server that keeps all its state in `profile` and calls nobody. */
function codeServerOptions(codeServer, profile, env) {
  const extensions = path.join(profile, 'extensions');
  return {
    extensions,
    args: [
      ...['--config', path.join(profile, 'config.yaml')],
      ...['--user-data-dir', path.join(profile, 'data'), '--extensions-dir', extensions],
      ...['--disable-telemetry', '--disable-update-check', '--disable-proxy'],
    ],
    env: {
      ...env,
      // Without it the extension host takes its PATH from a login shell.
      VSCODE_CLI: '1',
      EXTENSIONS_GALLERY: '{}',
      // conda-forge's launcher runs the first `node` on PATH, which has to be the one beside it.
      PATH: fs.existsSync(path.join(codeServer, '..', '..', 'conda-meta'))
        ? path.dirname(codeServer) + path.delimiter + env.PATH
        : env.PATH,
    },
  };
}

/** Makes the built extension the only one in an extensions folder. */
function copyExtension(extensions) {
  fs.rmSync(extensions, { recursive: true, force: true });
  for (const name of ['package.json', 'dist', 'media']) {
    fs.cpSync(path.join(PROJECT, name), path.join(extensions, 'hailtree', name), { recursive: true });
  }
}

module.exports = { codeServerOptions, copyExtension };
