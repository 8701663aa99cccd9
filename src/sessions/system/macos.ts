import { statOf } from '../../base/small-files';
import type { ListedProcess, Lister } from './listed';

type Exists = (file: string) => unknown;

const ROW = /^\s*(\d+)\s+(\d+)\s+(-?\d+)\s+(\S+)\s+(\S+)\s+(\w{3} \w{3} +\d+ [\d:]{8} \d{4})\s+(.*)$/;
/** `ps` joins the arguments with spaces, so a path with spaces is told only by how it ends, and by being there. */
const CLAUDE_PATH = /^(\S*node )?(\/(?:(?! [-/]).)*?\/(?:claude(?:\.exe)?|claude-code\/cli\.js))(?: (.*))?$/;

export const macos: Lister = {
  maxAgeMs: 15_000,

  async list(run) {
    const output = await run('/bin/ps', ['-axww', '-o', 'pid=,ppid=,uid=,stat=,tty=,lstart=,args=']);
    return parsePs(output, process.getuid?.());
  },

  async workingFolder(run, pid) {
    const output = await run('/usr/sbin/lsof', ['-a', '-d', 'cwd', '-Fn', '-p', String(pid)]).catch(() => '');
    return /^n(\/.*)$/m.exec(output)?.[1];
  },

  async listeningSockets(run, pid) {
    const output = await run('/usr/sbin/lsof', ['-a', '-U', '-Fn', '-p', String(pid)]).catch(() => '');
    // A connection that it has accepted bears the listener's path too, and one that it has made bears none.
    return [...new Set(output.split('\n').flatMap((line) => (line.startsWith('n/') ? line.slice(1) : [])))];
  },
};

/** Reads the output of `ps`, whose times are in UTC. */
export function parsePs(output: string, ownUid: number | undefined, exists: Exists = statOf): ListedProcess[] {
  return output.split('\n').flatMap((line) => {
    const [, pid, parent, uid, state, terminal, started, command = ''] = ROW.exec(line) ?? [];
    if (!started || state?.startsWith('Z')) return [];
    const startedAt = Date.parse(`${started} UTC`);
    return {
      pid: Number(pid),
      parent: Number(parent),
      procStart: String(startedAt),
      startedAt,
      hasTerminal: !terminal?.startsWith('?'),
      ...(state?.startsWith('T') && { isSuspended: true }),
      argv: Number(uid) === ownUid ? splitCommand(command.trim(), exists) : [],
    };
  });
}

function splitCommand(command: string, exists: Exists): string[] {
  const [, runtime, program, rest = ''] = CLAUDE_PATH.exec(command) ?? [];
  if (!program || (program.includes(' ') && !exists(program))) return command.split(' ');
  return [...(runtime ? [runtime.trim()] : []), program, ...rest.split(' ')];
}
