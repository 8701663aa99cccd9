import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { coalesce } from '../../base/coalesce';
import { Emitter } from '../../base/emitter';
import { viewersOf } from '../../sessions/background';
import type { Session } from '../../sessions/session';
import { findPane } from '../../sessions/tmux';
import { waitingSessions } from '../../sessions/waiting';
import type { Host } from '../host';
import { userInputAt } from '../terminal/input';
import { findTerminal } from '../terminals';
import { attachedThere } from './tmux-terminal';

/** Input has no event. */
const INPUT_POLL_MS = 1000;
/** A terminal has to stay the active one this long, which also lets the news of a closed one arrive. */
const DWELL_MS = 500;
/** For this long after a terminal has opened or closed, another may become the active one with no user. */
const UNREST_MS = 2000;

/**
 * What the user has before them in this window. VS Code does not tell whether its terminal panel is open, so a terminal
 * there shows a wait only if the user has turned to it, or given it input, since the wait began.
 */
export class InView {
  private readonly changed = new Emitter();
  readonly onDidChange = this.changed.event;

  private readonly usedAt = new WeakMap<vscode.Terminal, number>();
  private unrestAt = Date.now();

  constructor(private readonly host: Host) {
    const { window } = vscode;
    const followInput = coalesce(() => this.followInput());
    const polling = setInterval(() => host.background('Reading a terminal', followInput()), INPUT_POLL_MS);
    const subscriptions = [
      { dispose: () => clearInterval(polling) },
      window.onDidChangeActiveTerminal((terminal) => terminal && this.followSwitch(terminal)),
      window.onDidOpenTerminal(() => (this.unrestAt = Date.now())),
      window.onDidCloseTerminal(() => (this.unrestAt = Date.now())),
      window.tabGroups.onDidChangeTabs(() => this.changed.fire()),
      window.tabGroups.onDidChangeTabGroups(() => this.changed.fire()),
      window.onDidChangeWindowState(() => this.changed.fire()),
      host.panelsInView.onDidChange(() => this.changed.fire()),
    ];
    for (const subscription of subscriptions) host.own(subscription);
  }

  /** In doubt it has not. */
  async has(session: Session): Promise<boolean> {
    const { state, activeTerminal } = vscode.window;
    if (!state.focused) return false;
    if (this.host.panelsInView.value.some((shown) => shown === session.sessionId || shown === session.agent))
      return true;
    const inEditor = terminalInEditor();
    if (inEditor && (await shows(inEditor, session))) return true;
    const usedAt = activeTerminal && this.usedAt.get(activeTerminal);
    return !!usedAt && !!session.since && usedAt > Date.parse(session.since) && shows(activeTerminal, session);
  }

  /** Whether it would be in view if the terminal panel were open. */
  async mayHave(session: Session): Promise<boolean> {
    const { state, activeTerminal } = vscode.window;
    return state.focused && activeTerminal !== undefined && shows(activeTerminal, session);
  }

  /** Shows a terminal. If it is the active one already, no event would tell that the user turned to it. */
  show(terminal: vscode.Terminal): void {
    terminal.show();
    this.noteUse(terminal, Date.now());
  }

  private noteUse(terminal: vscode.Terminal, at: number): void {
    if (at <= (this.usedAt.get(terminal) ?? 0)) return;
    this.usedAt.set(terminal, at);
    this.changed.fire();
  }

  private async followSwitch(terminal: vscode.Terminal): Promise<void> {
    const at = Date.now();
    await sleep(DWELL_MS);
    if (terminal === vscode.window.activeTerminal && at - this.unrestAt > UNREST_MS) this.noteUse(terminal, at);
  }

  private async followInput(): Promise<void> {
    const { state, activeTerminal } = vscode.window;
    if (!activeTerminal || !state.focused || waitingSessions(this.host.sessions.value).length === 0) return;
    this.noteUse(activeTerminal, await userInputAt(activeTerminal));
  }
}

/** The terminal in the active editor tab. A tab tells no more than its name. */
function terminalInEditor(): vscode.Terminal | undefined {
  const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
  if (!(tab?.input instanceof vscode.TabInputTerminal)) return undefined;
  const named = vscode.window.terminals.filter(({ name }) => name === tab.label);
  return named.length === 1 ? named[0] : undefined;
}

async function shows(terminal: vscode.Terminal, session: Session): Promise<boolean> {
  const { pid, origin, machine, key } = session;
  if (machine) return attachedThere.get(terminal) === key;
  const pids =
    origin === 'background' ? await viewersOf(session, process.env) : origin === 'terminal' && pid ? [pid] : [];
  return (await Promise.all(pids.map((each) => showsProcess(terminal, each)))).includes(true);
}

async function showsProcess(terminal: vscode.Terminal, pid: number): Promise<boolean> {
  const own = await findTerminal(pid);
  if (own) return own === terminal;
  const pane = await findPane(pid, process.env);
  return pane?.isActive === true && (await Promise.all(pane.clients.map(findTerminal))).includes(terminal);
}
