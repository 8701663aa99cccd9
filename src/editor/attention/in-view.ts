import * as vscode from 'vscode';
import { Emitter } from '../../base/emitter';
import { viewersOf } from '../../sessions/background';
import type { Session } from '../../sessions/session';
import { findPane } from '../../sessions/tmux';
import type { Host } from '../host';
import { findTerminal } from '../terminals';

/**
 * What the user is looking at in this window. VS Code does not tell whether its terminal panel is open, so a terminal
 * counts from the moment that the user turns to it or prompts the session in it, until they turn to an editor.
 */
export class InView {
  private readonly changed = new Emitter();
  readonly onDidChange = this.changed.event;

  private terminal: vscode.Terminal | undefined;
  private tab: vscode.Tab | undefined;
  private promptable = new Set<number | null>();

  constructor(private readonly host: Host) {
    const { window } = vscode;
    const turnToIfActive = (terminal: vscode.Terminal): void => {
      if (terminal === window.activeTerminal) this.turnTo(terminal);
    };
    const subscriptions = [
      window.onDidChangeActiveTerminal((terminal) => this.turnTo(terminal)),
      window.onDidStartTerminalShellExecution(({ terminal }) => turnToIfActive(terminal)),
      window.onDidChangeTextEditorSelection(({ kind }) => {
        // A change with no kind comes from a file that was rewritten, which is what sessions do all the time.
        if (kind !== undefined) this.turnTo(undefined);
      }),
      window.tabGroups.onDidChangeTabs(() => this.followTab()),
      window.tabGroups.onDidChangeTabGroups(() => this.followTab()),
      window.onDidChangeWindowState(() => this.changed.fire()),
      host.panelsInView.onDidChange(() => this.changed.fire()),
      host.sessions.onDidChange((sessions) => this.followPrompts(sessions)),
    ];
    for (const subscription of subscriptions) host.own(subscription);
    this.tab = window.tabGroups.activeTabGroup.activeTab;
  }

  async has(session: Session): Promise<boolean> {
    if (!vscode.window.state.focused) return false;
    if (this.host.panelsInView.value.some((shown) => shown === session.sessionId || shown === session.agent))
      return true;
    const { terminal } = this;
    return terminal !== undefined && shows(terminal, session);
  }

  /** Shows a terminal. If it is the active one already, no event would tell that the user turned to it. */
  show(terminal: vscode.Terminal): void {
    terminal.show();
    this.turnTo(terminal);
  }

  private turnTo(terminal: vscode.Terminal | undefined): void {
    if (terminal === this.terminal) return;
    this.terminal = terminal;
    this.changed.fire();
  }

  private followTab(): void {
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    if (tab === this.tab) return;
    this.tab = tab;
    this.turnTo(tab?.input instanceof vscode.TabInputTerminal ? vscode.window.activeTerminal : undefined);
  }

  /** A click back into the active terminal has no event either, but a prompt there shows in the session's state. */
  private followPrompts(sessions: Session[]): void {
    // A session at a usage limit goes on with no prompt.
    const isPromptable = ({ state, reason }: Session): boolean => (reason ?? state) === 'idle' || reason === 'finished';
    const prompted = sessions.filter((session) => this.promptable.has(session.pid) && !isPromptable(session));
    this.promptable = new Set(sessions.filter(isPromptable).map(({ pid }) => pid));
    const { activeTerminal: terminal, state } = vscode.window;
    if (!terminal || terminal === this.terminal || !state.focused || !state.active) return;
    for (const session of prompted) {
      const follow = async (): Promise<void> => {
        if (await shows(terminal, session)) this.turnTo(terminal);
      };
      this.host.background('Finding a terminal', follow());
    }
  }
}

async function shows(terminal: vscode.Terminal, session: Session): Promise<boolean> {
  const { pid, origin } = session;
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
