// The arguments for the user's own ssh. Keys, host keys and the way to a host are its configuration's business.
import type { MachineEntry } from '../../sessions/machine-entry';
import { shellQuote } from '../launchers';

/** The exit codes of a shell that finds no such program, and of a Hailtree that does not know the command. */
export const NOT_FOUND = 127;
export const TOO_OLD = 2;

/**
 * Runs the first `hailtree` there that knows the command. A login shell may be fish or csh, so this goes to sh, as one
 * line without a single quote or an exclamation mark.
 */
const FIND_AND_RUN = [
  `last=${NOT_FOUND}`,
  'for each in hailtree "${HAILTREE_HOME:-$HOME/.hailtree}/bin/hailtree"',
  'do command -v "$each" >/dev/null || continue',
  '"$each" "$@"',
  'code=$?',
  `case $code in ${TOO_OLD}) last=$code;; ${NOT_FOUND}) ;; *) exit $code;; esac`,
  'done',
  'exit $last',
].join('; ');

/** The link stays open all day, so it carries nothing that would let that machine reach back. */
const LINK_OPTIONS = [
  'BatchMode=yes',
  'ConnectTimeout=15',
  'ServerAliveInterval=10',
  'ServerAliveCountMax=2',
  'ForwardAgent=no',
  'ForwardX11=no',
  'ClearAllForwardings=yes',
  'PermitLocalCommand=no',
  // It may use the user's own open connection, but none may depend on it.
  'ControlMaster=no',
];

/** For the runner's link, on whose standard streams `hailtree link` answers. */
export function linkArguments(machine: MachineEntry, { mayStart }: { mayStart: boolean }): string[] {
  const options = LINK_OPTIONS.flatMap((option) => ['-o', option]);
  return ['-T', ...options, ...running(machine, mayStart ? ['link'] : ['link', '--if-running'])];
}

/** For a command of Hailtree's in a terminal. `words` are names and numbers, never a person's text. */
export function terminalArguments(machine: MachineEntry, words: string[]): string[] {
  return ['-t', ...running(machine, words)];
}

/** The parts of the URI by which VS Code's Remote - SSH opens a folder there. */
export function remoteSshAddress(
  { ssh }: MachineEntry,
  folder: string,
): Record<'scheme' | 'authority' | 'path', string> {
  const path = folder.replaceAll('\\', '/').replace(/^\/*/, '/');
  return { scheme: 'vscode-remote', authority: `ssh-remote+${ssh.replace('ssh://', '')}`, path };
}

function running({ ssh, command }: MachineEntry, words: string[]): string[] {
  const program = command
    ? command.replace(/^(~\/)?(.*)$/s, (_, home = '', rest: string) => `${home}${quoted(rest)}`)
    : '';
  const line = [program || `sh -c '${FIND_AND_RUN}' sh`, ...words.map(quoted)].join(' ');
  return ['-o', 'RemoteCommand=none', '--', ssh, line];
}

function quoted(word: string): string {
  return /^[\w./:-]+$/.test(word) ? word : shellQuote(word);
}
