// What the shell and the editor both say about autostart.
import { abbreviateHome, type Environment } from '../../base/paths';
import type { FileChange } from './install';
import type { LoginItem } from './login-item';

export const WHY_AUTOSTART = 'After a reboot, schedules wait until something starts the runner.';
export const INSTALLED = 'Autostart is installed: the runner starts when you log in.';
export const NOT_INSTALLED = 'Autostart is not installed.';
export const REMOVED = 'Autostart is removed. A runner that is running goes on.';

const BRIDGE_AFTER_REBOOT =
  'Autostart does not bring the Discord bridge back, since Hailtree keeps the token in no file. After a reboot, open VS Code, or have `hailtree serve` run the bridge.';

const VERBS: Record<FileChange['action'], string> = {
  write: 'Write',
  link: 'Enable it with the link',
  remove: 'Remove',
};

export function describeChanges(changes: FileChange[], env: Environment): string {
  return changes
    .map(({ action, file, content }) => {
      const line = `${VERBS[action]} ${abbreviateHome(file, env)}`;
      return content ? `${line}:\n\n${content.replaceAll('\r', '').replace(/^(?=.)/gm, '    ')}` : line;
    })
    .join('\n');
}

export function notesOn(item: LoginItem): string {
  return `${item.note}\n${BRIDGE_AFTER_REBOOT}`;
}
