import fs from 'node:fs';
import path from 'node:path';
import type { Sandbox } from './sandbox';

/**
 * Puts a stand-in for `systemctl` first on the sandbox's PATH, so that no test reaches a real service manager. It makes
 * the link that `enable` makes, and fails the command named in `refuses`.
 */
export function standInForSystemd(box: Sandbox, { refuses = 'nothing' } = {}) {
  const folder = path.join(box.home, '.config/systemd/user');
  const log = box.write('systemctl.log', '');
  box.program(
    'bin/systemctl',
    `#!/bin/sh
echo "$*" >> '${log}'
[ "$2" = ${refuses} ] && { echo 'Failed to connect to bus: No medium found' >&2; exit 1; }
[ "$2" = enable ] || exit 0
mkdir -p '${folder}/default.target.wants' && ln -sf "${folder}/$3" '${folder}/default.target.wants/'
`,
  );
  return {
    unit: path.join(folder, 'hailtree-runner.service'),
    link: path.join(folder, 'default.target.wants/hailtree-runner.service'),
    calls: () => fs.readFileSync(log, 'utf8'),
  };
}

export function needsLinux() {
  before(function () {
    if (process.platform !== 'linux') this.skip();
  });
}
