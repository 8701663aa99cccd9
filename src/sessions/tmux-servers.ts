import fs from 'node:fs';
import path from 'node:path';
import { type Environment, isInside, pathVariable } from '../base/paths';
import { namesIn } from '../base/small-files';
import type { ProcessTable } from './system/table';

/** The sockets of the tmux servers that may hold a process, given with its ancestors. */
export async function serverSockets(lineage: number[], table: ProcessTable, env: Environment): Promise<string[]> {
  if (!process.getuid) return [];
  const own = await socketsOfAncestor(lineage, table, env);
  return own.length > 0 ? own : usualSockets(process.getuid(), env);
}

/** A server that was started with `-S`, or with another TMUX_TMPDIR, is known only by what it listens on. */
async function socketsOfAncestor(lineage: number[], table: ProcessTable, env: Environment): Promise<string[]> {
  const root = pathVariable(env, 'HAILTREE_PROC_ROOT');
  for (const [index, pid] of lineage.entries()) {
    if (!/^tmux\b/.test(path.basename((await table.commandLine(pid))[0] ?? ''))) continue;
    const sockets = await table.listeningSockets(pid);
    // A root fences off the machine's other processes, and with them a server that everything here runs inside.
    const isListed = !root || [pid, lineage[index - 1]].some((each) => namesIn(root).includes(String(each)));
    return isListed ? sockets : sockets.filter((socket) => isInside(socket, path.dirname(root)));
  }
  return [];
}

/** Every server started with `-L` or by default, and the one that this environment is inside. */
async function usualSockets(uid: number, env: Environment): Promise<string[]> {
  const folder = path.join(env.TMUX_TMPDIR || '/tmp', `tmux-${uid}`);
  const entries = await fs.promises.readdir(folder, { withFileTypes: true }).catch(() => []);
  const sockets = entries.filter((entry) => entry.isSocket()).map(({ name }) => path.join(folder, name));
  const enclosing = env.TMUX?.replace(/,[^,]*,[^,]*$/, '');
  return [...new Set(enclosing ? [enclosing, ...sockets] : sockets)];
}
