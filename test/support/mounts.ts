// Gives one process mounts of its own, in a namespace that ends with it. The machine's own files stay as they are.
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { shellQuote } from '../../src/setup/launchers';
import type { Sandbox } from './sandbox';

let lastPolicy = 0;

/** Skips the surrounding `describe` where a process cannot have mounts of its own. */
export function needsMounts() {
  before(function () {
    const [program, ...args] = withMounts(overlay('/usr/share', '/etc'), ['true']);
    if (spawnSync(program, args).status !== 0) this.skip();
  });
}

/** `command`, to be run after the shell line `mounts`. */
export function withMounts(mounts: string, command: string[]) {
  return ['unshare', '--map-root-user', '--mount', 'sh', '-c', `${mounts} && exec "$@"`, 'sh', ...command];
}

/** `command` as an organization manages it. Claude Code reads `files`, by name, from a fixed place in /etc. */
export function underPolicy(box: Sandbox, files: Record<string, unknown>, command: string[]) {
  const etc = box.folder(`policy-${++lastPolicy}`);
  for (const [name, value] of Object.entries(files)) {
    box.write(path.join(etc, 'claude-code', name), typeof value === 'string' ? value : JSON.stringify(value));
  }
  return withMounts(overlay(etc, '/etc'), command);
}

export function overlay(upper: string, target: string) {
  return `mount -t overlay overlay -o lowerdir=${shellQuote(upper)}:${target} ${target}`;
}
