import { HailtreeError } from '../base/errors';
import type { Environment } from '../base/paths';
import { attachArguments } from './command-line';
import { claudeConfigDir, isSessionId, withConfigDir } from './config-dir';

interface Resumable {
  sessionId: string;
  cwd: string | null;
  configDir: string | null;
  /** A background session is not resumed, but attached to. */
  jobId?: string | null;
}

/** The line that resumes a session when pasted into a shell: PowerShell on Windows, a POSIX shell elsewhere. */
export function resumeCommand(session: Resumable, env: Environment, platform = process.platform): string {
  const { sessionId, cwd, jobId } = session;
  const configDir = session.configDir && withConfigDir(env, session.configDir, false).CLAUDE_CONFIG_DIR;
  // The shell that it is pasted into probably has the same variable, which must not lead elsewhere.
  const unsets = session.configDir && !configDir && claudeConfigDir(env) !== session.configDir;
  // A terminal acts on control characters in pasted text, however they are quoted.
  if (!isSessionId(sessionId) || /[^\w-]/.test(jobId ?? '') || /\p{Cc}/u.test(`${cwd}${configDir}`)) {
    throw new HailtreeError(
      'not-pastable',
      "This session's id or folder has characters that are not safe to paste. Use Resume Session once it has ended.",
    );
  }
  const resume = ['claude', ...(jobId ? attachArguments(jobId) : ['--resume', sessionId])].join(' ');
  if (platform === 'win32') {
    const enter = cwd && `Set-Location -LiteralPath ${forPowerShell(cwd)}`;
    const configure =
      (configDir || unsets) && `$env:CLAUDE_CONFIG_DIR = ${configDir ? forPowerShell(configDir) : '$null'}`;
    return [enter, configure, resume].filter(Boolean).join('; ');
  }
  const prefix = configDir ? `CLAUDE_CONFIG_DIR=${forPosix(configDir)} ` : unsets ? 'env -u CLAUDE_CONFIG_DIR ' : '';
  const start = prefix + resume;
  return cwd ? `cd ${forPosix(cwd)} && ${start}` : start;
}

/** A backslash is taken out of the quotes too, since fish reads it as an escape there. */
function forPosix(text: string): string {
  return /^[\w/.+-]+$/.test(text) ? text : `'${text.replace(/['\\]/g, "'\\$&'")}'`;
}

/** PowerShell takes typographic single quotes for plain ones. */
function forPowerShell(text: string): string {
  return `'${text.replace(/['\u2018-\u201b]/g, '$&$&')}'`;
}
