import * as vscode from 'vscode';
import type { RunnerApi } from '../../api/methods';
import { errorMessage } from '../../base/errors';
import { abbreviateHome } from '../../base/paths';
import { followMove } from '../../claude/find-transcript';
import { isSubagentFile } from '../../claude/subagent-files';
import { outageText } from '../../client/machine-labels';
import { readerOf } from '../../client/stand-in';
import type { Ask, Settlement } from '../../conversation/asks';
import { machineOfPath } from '../../conversation/machines';
import { onMachine } from '../../sessions/alerts';
import { stateText } from '../../sessions/labels';
import { hasOpenAsk } from '../../sessions/reach';
import { rowOfSession, type Session, type Subagent } from '../../sessions/session';
import type { Action, FromPage, Header, Target } from '../../webview/messages';
import { HOW_TO_WAKE } from '../../sessions/wake';
import type { Host } from '../host';
import { ConversationFeed, type Search } from './conversation-feed';
import type { Page } from './page';
import { ReplyBox } from './reply-box';
import { workOf } from './work';

const COMMANDS: Partial<Record<Action, string>> = {
  'go-to': 'hailtree.goToSession',
  resume: 'hailtree.resumeSession',
  export: 'hailtree.exportSession',
  review: 'hailtree.showChanges',
};

const PLACES: Partial<Record<Session['origin'], string>> = {
  editor: "Anthropic's extension",
  desktop: 'Claude Desktop',
  background: 'the background',
};

const UNREACHABLE: [Header['state'], string] = ['ended', 'Unreachable'];

/** The view of any session, live or past. A live one can be answered and replied to. */
export class SessionPanel {
  readonly replyBox: ReplyBox | undefined;
  private feed: ConversationFeed | undefined;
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
    this.replyBox = this.sessionId ? new ReplyBox(host, page, this.sessionId, () => this.session) : undefined;
    this.replyBox?.outcome.onDidChange(() => this.update());
    page.onMessage((message) => this.handle(message));
    page.owned.defer(() => this.feed?.dispose());
    page.owned.add(host.sessions.onDidChange(() => this.update()));
    page.owned.add(host.asks.onDidChange(() => this.update()));
    page.owned.add(host.runner.on('ask/settled', ({ ask, settlement }) => this.settle(ask.id, settlement)));
    page.owned.add(host.runner.onDidConnect(() => this.changeRunner()));
    page.owned.add(host.runner.on('machine/reached', ({ machine }) => machine === page.machine && this.changeRunner()));
    page.owned.add(host.machines.onDidChange(() => this.update()));
    page.owned.add(host.isRunnerSilent.onDidChange(() => this.changeRunner()));
    page.owned.add(
      host.runner.onDidDisconnect(() => {
        this.shownAsks?.forEach((id) => this.settle(id, { outcome: 'withdrawn', by: null }));
        this.changeRunner();
      }),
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
    const own = this.target.transcript;
    const latest = (file: string): string => (machineOfPath(file) ? file : followMove(file));
    return transcript && own ? latest(transcript) === latest(own) : sessionId === this.sessionId;
  }

  find(search: Search): void {
    this.search = search;
    void this.show();
  }

  private get isSubagent(): boolean {
    const { transcript } = this.target;
    // A teammate's transcript is named like any session's.
    return isSubagentFile(transcript ?? '') || this.subagent !== undefined;
  }

  private get subagent(): Subagent | undefined {
    const all = this.host.sessions.value.flatMap(({ subagents }) => subagents);
    return all.find(({ transcript }) => transcript === this.target.transcript);
  }

  /** The live session that writes this transcript. For a subagent at work, that is its parent. */
  private get session(): Session | undefined {
    const { sessionId, transcript } = this.target;
    const rows = this.host.sessions.value;
    if (this.isSubagent) return rows.find(({ subagents }) => subagents.some((each) => each.transcript === transcript));
    return rowOfSession(rows, sessionId) ?? rows.find((live) => transcript && live.transcript === transcript);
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
        return message.part === 'latest'
          ? this.show()
          : message.part === 'later'
            ? this.feed?.loadLater()
            : this.feed?.loadEarlier();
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
    this.problem = this.shownAsks = undefined;
    this.feed?.dispose();
    const listener = { onReset: () => void this.show() };
    const { transcript, sessionId } = target;
    // A reply that was not delivered leads here by its session's id alone.
    const keepsReply = !this.isLive && this.host.replies.value.some((reply) => reply.sessionId === sessionId);
    const source = transcript ? { transcript } : sessionId && keepsReply && { sessionId };
    const feed = (this.feed = source ? new ConversationFeed(page, this.reader(), source, listener) : undefined);
    const problem = await feed?.open(search).catch(errorMessage);
    if (feed !== this.feed) return;
    if (!feed || problem) page.post({ type: 'show', events: [], hasEarlier: false, hasLater: false });
    this.search = undefined;
    this.problem = problem ?? undefined;
    this.shownAsks = new Set();
    this.update();
  }

  /** Looking at a session starts no runner. */
  private reader(): RunnerApi {
    return readerOf(this.host.isRunnerSilent.value ? undefined : this.host.runner.current);
  }

  /** The reader keeps their place, unless the conversation was still being loaded. */
  private changeRunner(): void {
    if (!this.shownAsks || this.problem) void this.show();
    else this.host.background('Following a session', this.feed?.resume(this.reader()));
  }

  private update(): void {
    const { session, target } = this;
    if (session && !this.isSubagent) {
      const { sessionId, transcript, title, cwd, branch, origin } = session;
      // A session gets its transcript with its first prompt, and a new one with its first turn in the background.
      const isNew = transcript && transcript !== target.transcript && (!target.transcript || origin === 'background');
      this.target = {
        ...target,
        sessionId,
        transcript: isNew ? transcript : target.transcript,
        title: title ?? target.title,
        cwd,
        branch,
      };
      if (isNew) void this.show();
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
    const { outage } = this;
    const [state, stateLabel] = outage
      ? UNREACHABLE
      : this.subagent
        ? subagentStateOf(this.subagent)
        : stateOf(session);
    const [notice, ...actions] = outage ? [outage] : problem ? ([problem, 'reconnect'] as const) : this.advice();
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
      work: isSubagent ? undefined : workOf(session),
      notice,
      actions: transcript && !problem && !this.page.machine ? [...actions, 'export'] : actions,
    };
  }

  /** Set while nothing is known of the session, since its machine cannot be reached. */
  private get outage(): string | undefined {
    const { machine: name } = this.page;
    const machine = this.host.machines.value.find((each) => each.name === name);
    if (!name || machine?.reachable) return undefined;
    return machine ? outageText(machine) : `${name} is not followed just now.`;
  }

  private advice(): [string, ...Action[]] {
    const { session } = this;
    if (this.isSubagent) return ["This is a subagent's conversation."];
    if (!session) return ['This session has ended.', 'resume'];
    if (session.origin === 'headless') return ['Another program runs this session.'];
    if (session.origin === 'agent') return [`The agent ${session.agent} has this session.`, 'go-to'];
    const notice = session.hint ?? this.whereabouts(session);
    return session.origin === 'desktop' ? [notice] : [notice, 'go-to'];
  }

  private whereabouts(session: Session): string {
    if (session.reason === 'suspended') return `This session is suspended. ${HOW_TO_WAKE}`;
    const place = (PLACES[session.origin] ?? 'its terminal') + onMachine(session);
    if (hasOpenAsk(session))
      return `This session ${this.asks.length > 0 ? 'waits for your answer, here or' : 'must be answered'} in ${place}.`;
    if (session.reason === 'limit')
      return 'This session goes on by itself once the limit is lifted. A reply is queued for after that.';
    return (
      this.replyBox?.outcome.value ?? `This session ${session.state === 'working' ? 'runs' : 'waits'} in ${place}.`
    );
  }
}

function stateOf(session: Session | undefined): [Header['state'], string] {
  if (!session) return ['ended', 'Ended'];
  const { state, reason, blocked } = session;
  const kind = blocked ? 'blocked' : reason === 'finished' ? reason : state === 'working' ? state : 'idle';
  return [kind, stateText(session).replace(/^./, (first) => first.toUpperCase())];
}

function subagentStateOf({ isWaiting }: Subagent): [Header['state'], string] {
  return isWaiting ? ['idle', 'Idle'] : ['working', 'Working'];
}
