import { isSessionId } from './config-dir';

/** What the command line of a Claude Code session gives away. Older CLIs overwrite theirs with `claude`. */
export interface Invocation {
  isHeadless: boolean;
  /** The session that it was told to resume or to start. */
  sessionId?: string;
}

/** The native installer names the program after its version. */
const PROGRAM = /(^|[\\/])(claude(\.exe)?|\d+\.\d+\.\d+)$/;
const RUNTIME = /(^|[\\/])(node|nodejs|bun)(\.exe)?$/i;
const SCRIPT = /(^|[\\/])(claude|claude-code[\\/]cli\.m?js)$/;
/** On Windows, Anthropic's desktop app is a `claude.exe` too. */
const DESKTOP_APP = /[\\/](AnthropicClaude|WindowsApps[\\/]Claude_[^\\/]*)[\\/]/i;
const NOT_A_SESSION = new Set([
  'agents',
  'auth',
  'config',
  'daemon',
  'doctor',
  'install',
  'mcp',
  'plugin',
  'purge',
  'setup-token',
  'update',
  '-v',
  '--version',
  '-h',
  '--help',
  '--ripgrep',
  '--chrome-native-host',
  '--claude-in-chrome-mcp',
]);

/** Undefined for every other program, also one with "claude" in its arguments, and for commands such as `claude mcp`. */
export function parseInvocation(argv: string[]): Invocation | undefined {
  const args = argumentsOfClaude(argv);
  if (!args || NOT_A_SESSION.has(args[0] ?? '')) return undefined;
  const words = args.flatMap((arg) => (arg.startsWith('--') ? arg.split('=') : arg));
  const idAfter = (...flags: string[]): string | undefined =>
    words.find((word, index) => flags.includes(words[index - 1] ?? '') && isSessionId(word));
  return {
    isHeadless: words.some((word) => ['-p', '--print', '--output-format'].includes(word)),
    sessionId: idAfter('--session-id') ?? (words.includes('--fork-session') ? undefined : idAfter('--resume', '-r')),
  };
}

function argumentsOfClaude([program = '', ...args]: string[]): string[] | undefined {
  if (PROGRAM.test(program)) return DESKTOP_APP.test(program) ? undefined : args;
  if (!RUNTIME.test(program)) return undefined;
  const script = args.findIndex((arg) => !arg.startsWith('-'));
  return SCRIPT.test(args[script] ?? '') ? args.slice(script + 1) : undefined;
}
