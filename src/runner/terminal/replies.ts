import type { Checked } from '../../api/methods';
import type { Delivery } from '../../api/terminal';
import { HailtreeError } from '../../base/errors';
import type { Environment } from '../../base/paths';
import { checkCli } from '../../claude/check-cli';
import { askToExit } from '../../sessions/end';
import { hasOpenAsk, isAtPrompt } from '../../sessions/reach';
import {
  currentEntry,
  findTerminalSession,
  requireIdle,
  sessionBusy,
  sessionWaiting,
  type TerminalSession,
} from '../../sessions/terminal-session';
import type { RestoreMarks } from '../restore/marks';
import { accountsOf, type Peer, type RunnerContext } from '../service';
import type { Courier, Reply } from './courier';
import type { ReplyQueue } from './reply-queue';
import { replyText } from './reply-text';
import { notInFront } from './typing';

const REMEMBERED_KEYS = 200;

/** Decides whether a reply goes to its session now, waits or is refused. It also ends a session that cannot be reached. */
export class Replies {
  /** By the session's id. */
  private readonly inProgress = new Map<string, Promise<unknown>>();
  private readonly byKey = new Map<string, Promise<Delivery>>();

  constructor(
    private readonly context: RunnerContext,
    private readonly courier: Courier,
    private readonly queue: Pick<ReplyQueue, 'add' | 'hasFor'>,
    private readonly restoreMarks: RestoreMarks,
  ) {}

  send(request: Checked<'terminal/reply'>, peer: Peer): Promise<Delivery> {
    const { key } = request;
    if (key === undefined) return this.decide(request, peer);
    const outcome = this.byKey.get(key) ?? this.decide(request, peer);
    this.byKey.set(key, outcome);
    for (const old of [...this.byKey.keys()].slice(0, -REMEMBERED_KEYS)) this.byKey.delete(old);
    return outcome;
  }

  private async decide({ sessionId: id, text: typed, when }: Checked<'terminal/reply'>, peer: Peer): Promise<Delivery> {
    const reply = { text: replyText(typed, peer.surface), surface: peer.surface };
    const session = await this.find(id, peer);
    const { sessionId } = session;
    if (hasOpenAsk(session)) throw sessionWaiting();

    if (when === 'queue' && (!isAtPrompt(session) || this.queue.hasFor(sessionId) || this.inProgress.has(sessionId))) {
      await currentEntry(session);
      await this.courier.requireWay(session, reply.text, this.envOf(peer));
      return { sessionId, via: 'queued', id: this.queue.add(session, reply) };
    }
    if (session.reason === 'suspended') throw notInFront();
    if (session.state === 'working' && when !== 'now') throw sessionBusy();
    const delivery = await this.deliver(session, reply, { env: this.envOf(peer), isNow: when === 'now' });
    return { ...delivery, joinsTurn: session.state === 'working' };
  }

  async deliver(
    session: TerminalSession,
    reply: Reply,
    { env = this.context.env, isNow = false } = {},
  ): Promise<Delivery> {
    const delivery = await this.alone(session, async () => {
      // A team's lead says that it is busy for as long as it has members, also while its row knows better.
      const { status, statusUpdatedAt = 0 } = await currentEntry(session);
      const isLead = status === 'busy' && statusUpdatedAt <= Date.parse(session.since ?? '');
      return this.courier.deliver(session, reply, env, isNow || isLead);
    });
    this.context.log.info(`Replied to process ${session.pid} from ${reply.surface} (${delivery.via})`);
    return delivery;
  }

  /** The session, if it may be ended so that an agent carries on. */
  async findEndable(id: string, peer: Peer): Promise<TerminalSession> {
    const session = await this.find(id, peer);
    if (session.origin === 'background') {
      const message =
        "This is a background session, which Claude Code's daemon would start again. Reply to it instead.";
      throw new HailtreeError('session-background', message);
    }
    if (session.origin !== 'terminal') {
      throw new HailtreeError(
        'session-not-terminal',
        'This session belongs to an app, which would start it again. Reply to it instead.',
      );
    }
    await requireIdle(session);
    return session;
  }

  async end(id: string, peer: Peer): Promise<void> {
    // The session is ended so that an agent can carry on, which none can without a CLI.
    await checkCli(peer.env);
    const session = await this.findEndable(id, peer);
    await this.alone(session, async () => {
      this.context.log.info(`Ending process ${session.pid} for ${peer.surface}`);
      if ((await askToExit(session)) === 'running') {
        throw new HailtreeError('end-failed', `Process ${session.pid} has not ended. End it in its terminal.`);
      }
      this.restoreMarks.set('settled', [session.sessionId]);
    });
  }

  /** A reply that was cut short would stay in the prompt, or leave a draft cleared. */
  async dispose(): Promise<void> {
    await Promise.allSettled(this.inProgress.values());
  }

  private find(id: string, peer: Peer): Promise<TerminalSession> {
    return findTerminalSession(id, { env: this.envOf(peer), configDirs: accountsOf(this.context) });
  }

  private envOf({ env }: Peer): Environment {
    return { ...this.context.env, ...env };
  }

  private async alone<T>({ sessionId }: TerminalSession, work: () => Promise<T>): Promise<T> {
    if (this.inProgress.has(sessionId)) {
      throw new HailtreeError(
        'session-busy',
        'Another reply is on its way to this session. Wait until it has finished.',
      );
    }
    const done = work();
    this.inProgress.set(sessionId, done);
    return done.finally(() => this.inProgress.delete(sessionId));
  }
}
