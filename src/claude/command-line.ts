import { isSessionId } from './config-dir';

/** What the command line of a Claude Code session gives away. Older CLIs overwrite theirs with `claude`. */
export interface Invocation {
  isHeadless: boolean;
  /** The session that it was told to resume or to start. */
  sessionId?: string;
  teammate?: Teammate;
}

/** A member of a team that runs in a pane of its own. It has a transcript, but no registry entry. */
export interface Teammate {
  team: string;
  name: string;
}

/** The native installer names the program after its version. */
const PROGRAM = /(^|[\\/])(claude(\.exe)?|\d+\.\d+\.\d+)$/;
const RUNTIME = /(^|[\\/])(node|nodejs|bun)(\.exe)?$/i;
const SCRIPT = /(^|[\\/])(claude|claude-code[\\/]cli\.m?js)$/;
/** On Windows, Anthropic's desktop app is a `claude.exe` too. */
const DESKTOP_APP = /[\\/](AnthropicClaude|WindowsApps[\\/]Claude_[^\\/]*)[\\/]/i;
/** Those that its help lists, those that it hides, and those of older versions. */
const SUBCOMMANDS = new Set(
  `accept-program agents attach auth auto-mode bg-pty-host bg-spare bridge config daemon doctor edit-hook gateway import
  install kill logs mcp migrate-installer plugin plugins project purge rc remote remote-control respawn rm sandbox
  self-hosted-agent-proxy self-hosted-runner setup-token stop sync ultrareview update upgrade workspace-trust`.split(
    /\s+/,
  ),
);
/** With one of these it is a helper, or ends once it has printed or started something. */
const OTHER_MODES = new Set(
  `-v --version -h --help --bg --background --desktop --bg-pty-host --bg-spare --daemon-worker --ripgrep
  --chrome-native-host --claude-in-chrome-mcp --computer-use-mcp --voice-call-helper`.split(/\s+/),
);
/** The flags without a value that an alias may put before a subcommand. */
const SWITCH = /^--((allow-)?dangerously-skip-permissions|verbose|bare|ide|(no-)?chrome|strict-mcp-config|.*=.*)$/s;

/** Undefined for every other program, also one with "claude" in its arguments, and for commands such as `claude mcp`. */
export function parseInvocation(argv: string[]): Invocation | undefined {
  const args = argumentsOfClaude(argv);
  if (!args || SUBCOMMANDS.has(operandsOf(args)[0] ?? '')) return undefined;
  const words = args.flatMap((arg) => (arg.startsWith('--') ? arg.split('=') : arg));
  if (words.some((word) => OTHER_MODES.has(word))) return undefined;
  const after = (...flags: string[]): string[] => words.filter((_, index) => flags.includes(words[index - 1] ?? ''));
  const idAfter = (...flags: string[]): string | undefined => after(...flags).find(isSessionId);
  const [[team], [name]] = [after('--team-name'), after('--agent-name')];
  return {
    isHeadless: words.some((word) => ['-p', '--print', '--output-format'].includes(word)),
    sessionId: idAfter('--session-id') ?? (words.includes('--fork-session') ? undefined : idAfter('--resume', '-r')),
    ...(team && name && { teammate: { team, name } }),
  };
}

/** The background job that this command line shows in its terminal. */
export function attachedJob(argv: string[]): string | undefined {
  const [command, job] = operandsOf(argumentsOfClaude(argv) ?? []);
  return command === 'attach' ? job : undefined;
}

export function attachArguments(jobId: string): string[] {
  return ['attach', jobId];
}

export function stopArguments(jobId: string): string[] {
  return ['stop', jobId];
}

/** The arguments that are neither flags nor their values. */
function operandsOf(args: string[]): string[] {
  const takesValue = (arg = ''): boolean => arg.startsWith('-') && !SWITCH.test(arg);
  return args.filter((arg, index) => !arg.startsWith('-') && !takesValue(args[index - 1]));
}

function argumentsOfClaude([program = '', ...args]: string[]): string[] | undefined {
  if (PROGRAM.test(program)) return DESKTOP_APP.test(program) ? undefined : args;
  if (!RUNTIME.test(program)) return undefined;
  const script = args.findIndex((arg) => !arg.startsWith('-'));
  return SCRIPT.test(args[script] ?? '') ? args.slice(script + 1) : undefined;
}
