import path from 'node:path';
import { HailtreeError } from '../base/errors';
import { type Environment, withoutSecrets } from '../base/paths';
import { ancestorsOf, processTable } from './processes';
import { serverSockets } from './tmux-servers';

const TIMEOUT_MS = 5000;
/** Where package managers put tmux. An editor that was started from the desktop may not have them on its PATH. */
const USUAL_PLACES = ['/opt/homebrew/bin', '/usr/local/bin', '/usr/bin'];

export interface TmuxPane {
  /** The server's socket. */
  socket: string;
  /** `%3` */
  id: string;
  /** `$1` */
  session: string;
  /** The process that tmux started in the pane. */
  pid: number;
  /** Whether it is the active pane of its session's active window. */
  isActive: boolean;
  /** The processes of the tmux clients that show its session, last used first. */
  clients: number[];
}

/** The pane that a process runs in, on any of the user's tmux servers. */
export async function findPane(pid: number, env: Environment): Promise<TmuxPane | undefined> {
  if (process.platform === 'win32') return undefined;
  const table = processTable();
  const lineage = [pid, ...(await ancestorsOf(pid, table))];
  const sockets = await serverSockets(lineage, table, env);
  // A socket outlives a server that was killed, so a failure only means that the pane is not there.
  const panes = (await Promise.all(sockets.map((socket) => listPanes(socket, env).catch(() => [])))).flat();
  // A window can be in several sessions. The one that somebody looks at is the one to go to.
  panes.sort((a, b) => b.clients.length - a.clients.length);
  return lineage.flatMap((each) => panes.filter((pane) => pane.pid === each))[0];
}

/** Makes the pane the one that its session shows. */
export async function focusPane({ socket, session, id }: TmuxPane, env: Environment): Promise<void> {
  await tmux(socket, ['select-window', '-t', `${session}:.${id}`, ';', 'select-pane', '-t', id], env);
}

/** The arguments with which `tmux` attaches a new client to the pane's session. */
export function attachArguments({ socket, session }: TmuxPane): string[] {
  return ['-S', socket, 'attach-session', '-t', session];
}

/** Hands this process's terminal to the pane's session, and gives tmux's exit code. Within that tmux, it switches there. */
export async function attachTo(pane: TmuxPane, env: Environment): Promise<number | null> {
  const { spawnSync } = await import('node:child_process');
  const isInside = env.TMUX?.startsWith(`${pane.socket},`);
  const args = isInside ? ['switch-client', '-t', pane.session] : attachArguments(pane);
  return spawnSync('tmux', args, { env: { ...forTmux(env), TMUX: isInside ? env.TMUX : undefined }, stdio: 'inherit' })
    .status;
}

function forTmux(env: Environment): Environment {
  return { ...withoutSecrets(env), PATH: [env.PATH, ...USUAL_PLACES].filter(Boolean).join(path.delimiter) };
}

/** Runs a tmux command on one server, or on the one that `env` leads to, and returns what it prints. */
export async function tmux(socket: string | undefined, args: string[], env: Environment, input = ''): Promise<string> {
  // Loading it takes time that `hailtree list` seldom needs to spend.
  const { execFile } = await import('node:child_process');
  const options = { env: forTmux(env), timeout: TIMEOUT_MS, killSignal: 'SIGKILL' as const };
  return new Promise((resolve, reject) => {
    // Without -u, tmux prints `_` for other scripts where the locale is not UTF-8.
    const child = execFile(
      'tmux',
      ['-u', ...(socket ? ['-S', socket] : []), ...args],
      options,
      (error, stdout, stderr) => {
        if (!error) return resolve(stdout);
        const reason = stderr.trim() || (error.killed ? 'it did not answer' : `it did not start (${error.code})`);
        reject(new HailtreeError('tmux-failed', `tmux failed: ${reason}.`));
      },
    );
    child.stdin?.on('error', () => undefined).end(input);
  });
}

async function listPanes(socket: string, env: Environment): Promise<TmuxPane[]> {
  const paneFormat = 'pane #{session_id} #{pane_pid} #{pane_id} #{window_active}#{pane_active}';
  const clientFormat = 'client #{session_id} #{client_pid} #{client_activity}';
  const output = await tmux(socket, ['list-panes', '-aF', paneFormat, ';', 'list-clients', '-F', clientFormat], env);
  const rows = output.split('\n').map((line) => line.split(' '));
  const clients = rows.filter(([kind]) => kind === 'client').sort((a, b) => Number(b[3]) - Number(a[3]));
  return rows
    .filter(([kind]) => kind === 'pane')
    .map(([, session = '', pid, id = '', active]) => ({
      socket,
      id,
      session,
      pid: Number(pid),
      isActive: active === '11',
      clients: clients.filter((client) => client[1] === session).map((client) => Number(client[2])),
    }));
}
