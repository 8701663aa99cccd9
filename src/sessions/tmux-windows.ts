import { HailtreeError } from '../base/errors';
import type { Environment } from '../base/paths';
import { tmux } from './tmux';

/** The tmux session that gets the windows when the command runs outside tmux. */
export const OWN_TMUX_SESSION = 'hailtree';

export interface TmuxWindow {
  name: string;
  cwd: string;
  /** A program and at least one argument, which tmux then runs with no shell. */
  command: string[];
}

/** Opens a window in the tmux session that `env` is inside, or else in Hailtree's own. Returns its process. */
export async function openTmuxWindow({ name, cwd, command }: TmuxWindow, env: Environment): Promise<number> {
  // tmux expands formats in a name and a folder, and ends a command at an argument's last semicolon.
  const literal = (text: string): string => text.replaceAll('#', '##');
  const args = ['-dP', '-F', '#{pane_pid}', '-n', literal(name), '-c', literal(cwd), '--', ...command].map((arg) =>
    arg.replace(/;$/, '\\;'),
  );
  const own = `=${OWN_TMUX_SESSION}:`;
  const hasOwn =
    !env.TMUX &&
    (await tmux(undefined, ['has-session', '-t', own], env).then(
      () => true,
      () => false,
    ));
  const start = env.TMUX
    ? ['new-window']
    : hasOwn
      ? ['new-window', '-t', own]
      : ['new-session', '-s', OWN_TMUX_SESSION];
  return Number(await tmux(undefined, [...start, ...args], env));
}

export async function requireTmux(env: Environment): Promise<void> {
  await tmux(undefined, ['-V'], env).catch(() => {
    throw new HailtreeError(
      'tmux-failed',
      'The shell restores sessions in tmux, which is not installed. Install it, or run "Hailtree: Restore Sessions" in VS Code.',
    );
  });
}
