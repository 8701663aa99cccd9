import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { HailtreeError } from '../base/errors';
import type { Environment } from '../base/paths';
import { claudeConfigDir, withConfigDir } from '../claude/config-dir';
import { cliEnvironment } from '../claude/environment';
import { findCli } from '../claude/find-cli';
import { ancestorsOf } from '../sessions/processes';
import type { Host } from './host';
import { clientContext } from './settings';

/** A terminal that never starts never reports a process. */
const START_WAIT_MS = 2000;

const starts = new WeakMap<vscode.Terminal, Promise<unknown>>();
const pids = new WeakMap<vscode.Terminal, number>();

/** The terminal of this window in which a process runs, however deep below the shell. */
export async function findTerminal(pid: number): Promise<vscode.Terminal | undefined> {
  const terminals = await terminalsByPid();
  if (terminals.size === 0) return undefined;
  return [pid, ...(await ancestorsOf(pid))].flatMap((each) => terminals.get(each) ?? [])[0];
}

/** This window's terminals, by the process that each one started. */
export async function terminalsByPid(): Promise<Map<number, vscode.Terminal>> {
  const terminals = vscode.window.terminals.filter(({ exitStatus }) => !exitStatus);
  await Promise.all(terminals.map(started));
  return new Map(
    terminals.flatMap((terminal) => {
      const pid = pids.get(terminal);
      return pid ? [[pid, terminal]] : [];
    }),
  );
}

/** The id is read anew each time, since relaunching a terminal gives it another process. */
function started(terminal: vscode.Terminal): Promise<unknown> {
  const known = terminal.processId.then((pid) => pid && pids.set(terminal, pid));
  const patience = starts.get(terminal) ?? sleep(START_WAIT_MS, undefined, { ref: false });
  starts.set(terminal, patience);
  return Promise.race([known, patience]);
}

export interface ClaudeTerminal {
  cwd: string;
  args?: string[];
  /** The folder that holds the session to resume. By default, the first that this window shows. */
  configDir?: string | null;
  configDirNamed?: boolean;
  name?: string;
}

/** Starts Claude Code as a new terminal's own process, so that no shell reads its arguments. */
export function openClaudeTerminal(host: Host, request: ClaudeTerminal): vscode.Terminal {
  const { cwd, args = [], configDir, configDirNamed, name } = request;
  host.requireTrust();
  if (!fs.statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw new HailtreeError('folder-not-found', `Claude Code cannot start in ${cwd}: there is no such folder.`);
  }
  const { env } = clientContext();
  const cli = findCli(env);
  return openProgramTerminal({
    name,
    cwd,
    shellPath: cli,
    shellArgs: args,
    env: changesTo(
      process.env,
      withConfigDir(cliEnvironment(env, cli), configDir ?? claudeConfigDir(env), configDirNamed),
    ),
    iconPath: new vscode.ThemeIcon('sparkle'),
  });
}

/** Opens a terminal whose process is no shell. */
export function openProgramTerminal(options: vscode.TerminalOptions): vscode.Terminal {
  // The Python extensions type `source …/activate` into every terminal but one that began hidden.
  const terminal = vscode.window.createTerminal({ ...options, hideFromUser: true });
  terminal.show();
  return terminal;
}

/** A terminal has an environment of its own, with the user's `terminal.integrated.env`, so only the changes are set. */
function changesTo(base: Environment, wanted: Environment): Record<string, string | null> {
  const names = Object.keys({ ...base, ...wanted }).filter((name) => base[name] !== wanted[name]);
  return Object.fromEntries(names.map((name) => [name, wanted[name] ?? null]));
}
