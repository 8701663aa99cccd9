import * as vscode from 'vscode';
import type { Agent } from '../../api/agents';
import { HailtreeError } from '../../base/errors';
import { type Target, targetSchema } from '../../webview/messages';
import type { Host } from '../host';
import { AgentPanel } from './agent-panel';
import type { Search } from './conversation-feed';
import type { DiffDocuments } from './diff-documents';
import { removeDraft } from './drafts';
import { Page } from './page';
import { SessionPanel } from './session-panel';
import { undo } from './undo';

/** What `hailtree.openTranscript` takes. `offset` is where the line that holds `match` starts. */
export interface TranscriptRequest {
  session?: Partial<Omit<Target & { kind: 'session' }, 'kind'>>;
  match?: string;
  offset?: number;
  /** Puts the cursor into the reply box. */
  toReply?: boolean;
}

/** This window's conversation panels: one for each agent or session. */
export class Panels {
  private readonly open = new Set<AgentPanel | SessionPanel>();
  /** The agents with an undo under way. Its list takes a moment, in which a second click would ask for another. */
  private readonly undoing = new Set<string>();

  constructor(
    private readonly host: Host,
    private readonly viewType: string,
    private readonly diffs: DiffDocuments,
  ) {
    host.own(
      host.runner.on('agent/deleted', ({ name }) => {
        this.agentPanel(name)?.page.close();
        host.background('Removing a draft', removeDraft(host, name));
      }),
    );
  }

  /** With `text`, it opens beside the editor and adds the text to the draft. */
  openAgent(name: string, text?: string): AgentPanel {
    const column = text === undefined ? vscode.ViewColumn.Active : vscode.ViewColumn.Beside;
    const panel = this.agentPanel(name) ?? this.addAgent(this.create(column), name);
    panel.page.panel.reveal();
    panel.compose(text ?? '');
    return panel;
  }

  async undo(agent: Agent, from: string | undefined): Promise<void> {
    const { name } = agent;
    this.openAgent(name);
    if (this.undoing.has(name)) return;
    this.undoing.add(name);
    await undo(this.host, agent, from, () => this.openAgent(name)).finally(() => this.undoing.delete(name));
  }

  openTranscript({ session = {}, match, offset, toReply }: TranscriptRequest = {}): void {
    const { sessionId = null, transcript = null, title = null, cwd = null, branch = null } = session;
    if (!sessionId && !transcript) {
      throw new HailtreeError(
        'no-transcript',
        'This session has no transcript yet. It gets one with its first prompt.',
      );
    }
    const search = match ? { text: match, offset } : undefined;
    const sessions = [...this.open].filter((panel) => panel instanceof SessionPanel);
    const existing = sessions.find((panel) => panel.shows(sessionId, transcript));
    if (existing) {
      existing.page.panel.reveal();
      if (search) existing.find(search);
      if (toReply) existing.replyBox?.focus();
      return;
    }
    // Looking through past sessions should not leave a tab behind for each.
    const replaced = sessions.find(({ page, isLive }) => page.panel.active && !isLive && !isPinned(page.panel));
    const target = { kind: 'session', sessionId, transcript, title, cwd, branch } as const;
    const { isLive, replyBox } = this.addSession(this.create(vscode.ViewColumn.Active), target, search);
    if (toReply) replyBox?.focus();
    if (!isLive) replaced?.page.close();
  }

  restore(panel: vscode.WebviewPanel, state: unknown): void {
    const target = targetSchema.safeParse(state).data;
    if (target?.kind === 'session') this.addSession(panel, target);
    else if (target && !this.agentPanel(target.name)) this.addAgent(panel, target.name);
    else panel.dispose();
  }

  private agentPanel(name: string): AgentPanel | undefined {
    return [...this.open].find((panel): panel is AgentPanel => panel instanceof AgentPanel && panel.name === name);
  }

  private create(column: vscode.ViewColumn): vscode.WebviewPanel {
    // A hidden page is kept, so that changing tabs keeps the reader's place and a half-answered question.
    const options = { retainContextWhenHidden: true, enableFindWidget: true };
    return vscode.window.createWebviewPanel(this.viewType, 'Hailtree', column, options);
  }

  private addAgent(panel: vscode.WebviewPanel, name: string): AgentPanel {
    const page = new Page(this.host, panel, { kind: 'agent', name }, this.diffs);
    return this.add(new AgentPanel(this.host, page, name));
  }

  private addSession(panel: vscode.WebviewPanel, target: Target & { kind: 'session' }, search?: Search): SessionPanel {
    return this.add(new SessionPanel(this.host, new Page(this.host, panel, target, this.diffs), target, search));
  }

  private add<T extends AgentPanel | SessionPanel>(panel: T): T {
    this.open.add(panel);
    panel.page.onDidChange(() => this.publishInView());
    panel.page.owned.defer(() => {
      this.open.delete(panel);
      this.publishInView();
    });
    this.publishInView();
    return panel;
  }

  private publishInView(): void {
    const { panelsInView } = this.host;
    const visible = [...this.open].filter(({ page }) => page.isVisible);
    const shown = visible.flatMap((panel) => (panel instanceof AgentPanel ? panel.name : (panel.sessionId ?? [])));
    if (shown.join() !== panelsInView.value.join()) panelsInView.set(shown);
  }
}

function isPinned(panel: vscode.WebviewPanel): boolean {
  const group = vscode.window.tabGroups.all.find(({ viewColumn }) => viewColumn === panel.viewColumn);
  return group?.activeTab?.isPinned ?? false;
}
