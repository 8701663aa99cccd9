import path from 'node:path';
import * as vscode from 'vscode';
import { errorCode, errorMessage } from '../../base/errors';
import { abbreviateHome } from '../../base/paths';
import { isBlocked, type Reason } from '../../conversation/state';
import type { Ask, Settlement } from '../../conversation/asks';
import type { LiveSession } from '../../sessions/session';
import type { Action, FromPage, Header, Target } from '../../webview/messages';
import type { Host } from '../host';
import type { Page } from './page';
import { type Search, SHOW_NOTHING, TranscriptFeed } from './transcript-feed';

const REASONS: Record<Reason, string> = {
  permission: 'Needs permission',
  question: 'Has a question',
  plan: 'Has a plan',
  error: 'Stopped on an error',
  dialog: 'In a dialog',
  finished: 'Finished',
};

const COMMANDS: Partial<Record<Action, string>> = {
  'go-to': 'hailtree.goToSession',
  reply: 'hailtree.replyToSession',
  resume: 'hailtree.resumeSession',
  export: 'hailtree.exportSession',
};

/** The read-only view of any session, live or past. Its open asks can be answered. */
export class SessionPanel {
  private feed: TranscriptFeed | undefined;
  private isReady = false;
  private problem: string | undefined;
  /** The open asks that the page has. It is undefined while a conversation is being loaded. */
  private shownAsks: Set<string> | undefined;

  constructor(
    private readonly host: Host,
    readonly page: Page,
    private target: Target & { kind: 'session' },
    private search?: Search,
  ) {
    page.onMessage((message) => this.handle(message));
    page.owned.defer(() => this.feed?.dispose());
    page.owned.add(host.sessions.onDidChange(() => this.update()));
    page.owned.add(host.asks.onDidChange(() => this.update()));
    page.owned.add(host.runner.on('ask/settled', ({ ask, settlement }) => this.settle(ask.id, settlement)));
    page.owned.add(
      host.runner.onDidDisconnect(() =>
        this.shownAsks?.forEach((id) => this.settle(id, { outcome: 'withdrawn', by: null })),
      ),
    );
    this.update();
  }

  get sessionId(): string | null {
    return this.isSubagent ? null : this.target.sessionId;
  }

  get isLive(): boolean {
    return this.session !== undefined;
  }

  shows(sessionId: string | null, transcript: string | null): boolean {
    return transcript && this.target.transcript ? transcript === this.target.transcript : sessionId === this.sessionId;
  }

  find(search: Search): void {
    this.search = search;
    void this.show();
  }

  private get isSubagent(): boolean {
    return path.basename(this.target.transcript ?? '').startsWith('agent-');
  }

  /** The live session that writes this transcript. For a subagent at work, that is its parent. */
  private get session(): LiveSession | undefined {
    const { sessionId, transcript } = this.target;
    return this.host.sessions.value.find((live) =>
      this.isSubagent
        ? live.subagents.some((subagent) => subagent.transcript === transcript)
        : (sessionId && live.sessionId === sessionId) || (transcript && live.transcript === transcript),
    );
  }

  private get asks(): Ask[] {
    return this.host.asks.value.filter(({ sessionId }) => sessionId !== null && sessionId === this.sessionId);
  }

  private async handle(message: FromPage): Promise<unknown> {
    switch (message.type) {
      case 'ready':
        this.isReady = true;
        return this.show();
      case 'load':
        return message.part === 'latest' ? this.show() : this.feed?.load(message.part);
      case 'load-subagent':
        return this.feed?.followSubagent(message.id, message.subagentId);
      case 'action': {
        const command = COMMANDS[message.action];
        const session = this.session ?? this.target;
        return command ? vscode.commands.executeCommand(command, { session }) : this.show();
      }
      default:
        return undefined;
    }
  }

  private async show(): Promise<void> {
    if (!this.isReady) return;
    const { target, search, page } = this;
    this.search = this.problem = this.shownAsks = undefined;
    this.feed?.dispose();
    const onReplaced = (): void => void this.show();
    const feed = (this.feed = target.transcript
      ? new TranscriptFeed(page, target.transcript, { onReplaced })
      : undefined);
    const opened = await feed?.open(search).catch(describeFailure);
    if (feed !== this.feed) return;
    page.post(typeof opened === 'object' ? opened : SHOW_NOTHING);
    this.problem = typeof opened === 'string' ? opened : undefined;
    this.shownAsks = new Set();
    this.update();
  }

  private update(): void {
    const { session, target } = this;
    if (session && !this.isSubagent) {
      const { sessionId, transcript, title, cwd, branch } = session;
      this.target = {
        ...target,
        sessionId,
        transcript: target.transcript ?? transcript,
        title: title ?? target.title,
        cwd,
        branch,
      };
      // A session gets its transcript with its first prompt.
      if (transcript && !target.transcript) void this.show();
    }
    for (const ask of this.asks) {
      if (!this.shownAsks || this.shownAsks.has(ask.id)) continue;
      this.shownAsks.add(ask.id);
      this.page.append([{ type: 'ask', ask }]);
    }
    this.page.setHeader(this.header());
  }

  private settle(id: string, settlement: Settlement): void {
    if (this.shownAsks?.delete(id)) this.page.append([{ type: 'ask-settled', id, settlement }]);
  }

  private header(): Header {
    const { session, problem, isSubagent } = this;
    const { title, cwd, transcript } = this.target;
    const [state, stateLabel] = session && isSubagent ? (['working', 'Working'] as const) : stateOf(session);
    const [notice, ...actions] = problem ? ([problem, 'reconnect'] as const) : this.advice();
    return {
      title: title ?? (isSubagent ? 'Subagent' : transcript ? 'Untitled session' : 'New session'),
      state,
      stateLabel,
      since: isSubagent ? null : (session?.since ?? null),
      cwd,
      folder: cwd && abbreviateHome(cwd, process.env),
      branch: session?.branch ?? this.target.branch,
      model: null,
      preset: null,
      notice,
      actions: transcript && !problem ? [...actions, 'export'] : actions,
    };
  }

  private advice(): [string, ...Action[]] {
    const { session } = this;
    if (this.isSubagent) return ["This is a subagent's conversation."];
    if (!session) return ['This session has ended.', 'resume'];
    if (session.origin === 'headless') return ['Another program runs this session.'];
    if (session.origin === 'agent') return [`The agent ${session.agent} has this session.`, 'go-to'];
    if (session.origin === 'editor') return ["This session runs in Anthropic's extension.", 'go-to'];
    if (session.reason === 'finished' || session.reason === 'error' || session.state === 'idle') {
      return ['This session waits in its terminal.', 'reply', 'go-to'];
    }
    const isOutOfReach = session.state === 'needs-input' && this.asks.length === 0;
    return [
      isOutOfReach ? 'This session must be answered in its terminal.' : 'This session runs in a terminal.',
      'go-to',
    ];
  }
}

function stateOf(session: LiveSession | undefined): [Header['state'], string] {
  if (!session) return ['ended', 'Ended'];
  const { state, reason } = session;
  if (reason) return [isBlocked(reason) || reason === 'dialog' ? 'blocked' : 'finished', REASONS[reason]];
  return state === 'working' ? ['working', 'Working'] : ['idle', 'Idle'];
}

function describeFailure(error: unknown): string {
  if (errorCode(error) !== 'ENOENT') return `The transcript cannot be read: ${errorMessage(error)}`;
  return "This session's transcript is gone. By default, Claude Code deletes transcripts after 30 days.";
}
