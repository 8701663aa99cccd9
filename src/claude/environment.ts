import { type Environment, withoutSecrets } from '../base/paths';
import { SQLITE_BINDING_VARIABLE } from '../base/sqlite';
import { withNodeOnPath } from './find-cli';

/**
 * What Claude Code sets for its own children, and what makes the runner's runtime act as Node. A CLI that inherits the
 * former takes itself for part of another session, and may write neither a transcript nor a registry entry.
 */
const NOT_INHERITED = new Set([
  'AI_AGENT',
  'CLAUDECODE',
  'CLAUDE_CODE_CHILD_NOTES_DIR',
  'CLAUDE_CODE_CHILD_SESSION',
  'CLAUDE_CODE_ENTRYPOINT',
  'CLAUDE_CODE_EXECPATH',
  'CLAUDE_CODE_MESSAGING_SOCKET',
  'CLAUDE_CODE_MESSAGING_TOKEN',
  'CLAUDE_CODE_PERSONS_COREDUMP_FILTER',
  'CLAUDE_CODE_SESSION_ATTENDED',
  'CLAUDE_CODE_SESSION_ID',
  'CLAUDE_CODE_SSE_PORT',
  'CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS',
  'CLAUDE_EFFORT',
  'CLAUDE_ENV_FILE',
  'CLAUDE_PID',
  'CLAUDE_PROJECT_DIR',
  'ELECTRON_RUN_AS_NODE',
  SQLITE_BINDING_VARIABLE,
]);

const BASIC = new RegExp(
  [
    '^(PATH|HOME|USER|LOGNAME|SHELL|LANG|TZ|TMPDIR|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE)$',
    '^(PATHEXT|USERPROFILE|(LOCAL)?APPDATA|SYSTEMROOT|COMSPEC|TE?MP)$',
    '^(LC|XDG|ANTHROPIC|CLAUDE|HAILTREE|DISABLE)_|_PROXY$',
  ].join('|'),
  'i',
);

/** A client's environment, made fit for starting the CLI at `cli`. */
export function cliEnvironment(env: Environment, cli: string): Environment {
  return withNodeOnPath(childEnvironment(env), cli);
}

/** A client's environment, less what is meant for that one process. */
export function childEnvironment(env: Environment): Environment {
  const kept = Object.entries(withoutSecrets(env)).filter(([name]) => !NOT_INHERITED.has(name.toUpperCase()));
  return Object.fromEntries(kept);
}

/** Of an environment, only what any program needs and what finds and signs in the CLI. */
export function basicEnvironment(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => BASIC.test(name)));
}
