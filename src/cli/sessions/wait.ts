import { setTimeout as sleep } from 'node:timers/promises';
import type { RunnerApi } from '../../api/methods';
import type { Found } from '../../api/sessions';
import { isOutOfReach, isRunnerGone } from '../../api/runner-errors';
import { coalesce } from '../../base/coalesce';
import { Disposables } from '../../base/disposable';
import { HailtreeError } from '../../base/errors';
import { followSessions } from '../../client/sessions';
import { counted } from '../../conversation/labels';
import { quotedName } from '../../sessions/alerts';
import { stateText } from '../../sessions/labels';
import { callsForAttention } from '../../sessions/order';
import { isAtPrompt } from '../../sessions/reach';
import { rowOfSession, type Session } from '../../sessions/session';
import { lastingLink } from '../connection';
import { type OutputOptions, print, printJson, warn } from '../output';

export interface WaitOptions extends OutputOptions {
  timeout?: number;
}

/** Gives the row that ends the wait, or undefined to go on. An agent that has nothing to show has no row. */
type Judge = (sessions: Session[], runner: RunnerApi) => Promise<Session | null | undefined>;

const MOVE_MS = 3000;
/** The longest that a timer takes. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

export async function wait(target: string | undefined, { timeout, json }: WaitOptions): Promise<void> {
  const link = lastingLink();
  const watch = new Disposables();
  try {
    const found = target === undefined ? undefined : await find(link, target);
    const judge = !found ? anyBlocked : found.agent ? agentDone(found.agent) : sessionDone(found);
    const session = await new Promise<Session | null>((resolve, reject) => {
      const fail = (error: Error): void => void (isRunnerGone(error) || isOutOfReach(error) || reject(error));
      const follow = (runner: RunnerApi): Promise<void> => followWith(judge, runner, watch, resolve, fail).catch(fail);
      // The link goes on to the next runner by itself.
      link.onDidConnect((runner) => void follow(runner));
      link.onDidFail(reject);
      link.on('machine/lost', ({ problem, removed }) =>
        removed ? reject(new HailtreeError('machine-not-found', problem)) : warn(`${problem} Waiting for it.`),
      );
      link.on('machine/reached', () => link.current && void follow(link.current));
      link.on(
        'runner/closing',
        ({ reason }) => reason === 'stopped' && reject(new HailtreeError('runner-lost', 'The runner was stopped.')),
      );
      // The time runs from the first look on, so that --timeout 0 takes one.
      void (link.current ? follow(link.current) : link.connect()).then(() => {
        if (timeout === undefined) return;
        const timedOut = new HailtreeError('timeout', `The wait is not over after ${counted(timeout, 'second')}.`);
        setTimeout(() => reject(timedOut), Math.min(timeout * 1000, MAX_TIMEOUT_MS)).unref();
      }, reject);
    });
    if (json) printJson(session);
    else
      print(
        session
          ? `${session.sessionId?.slice(0, 8) ?? session.pid}  ${quotedName(session)}: ${stateText(session)}`
          : `${found?.agent} is idle.`,
      );
  } finally {
    watch.dispose();
    link.dispose();
  }
}

/** A runner that dies under this call is followed by another, as it is during the wait. */
async function find(link: RunnerApi, target: string): Promise<Found> {
  const ask = (): Promise<Found> => link.call('session/find', { target });
  return ask().catch((error: Error) => (isRunnerGone(error) ? ask() : Promise.reject(error)));
}

async function followWith(
  judge: Judge,
  runner: RunnerApi,
  watch: Disposables,
  done: (row: Session | null) => void,
  fail: (error: Error) => void,
): Promise<void> {
  let sessions: Session[] = [];
  const review = coalesce(async () => {
    const row = await judge(sessions, runner);
    if (row !== undefined) done(row);
  });
  await followSessions(
    runner,
    {},
    (latest) => {
      sessions = latest;
      review().catch(fail);
    },
    watch,
  );
  watch.add(runner.on('agent/changed', () => void review().catch(fail)));
  await review();
}

function anyBlocked(sessions: Session[]): Promise<Session | undefined> {
  return Promise.resolve(sessions.find(callsForAttention));
}

function sessionDone({ session: first, sessionId }: Found): Judge {
  return async (sessions, runner) => {
    // The process stays through a /clear.
    const row = rowOfSession(sessions, sessionId) ?? sessions.find(({ pid }) => pid && pid === first?.pid);
    if (!row && (await reappears(runner, sessionId))) return undefined;
    if (row?.origin === 'agent' && row.agent) return agentDone(row.agent)(sessions, runner);
    if (!row) throw new HailtreeError('session-not-found', `The session ${sessionId} has ended.`);
    return row.blocked || (isAtPrompt(row) && row.queuedReplies === 0) ? row : undefined;
  };
}

/** A session has no row for a moment while it moves to the background. */
async function reappears(runner: RunnerApi, sessionId: string | null): Promise<boolean> {
  await sleep(MOVE_MS);
  return rowOfSession(await runner.call('session/list'), sessionId) !== undefined;
}

function agentDone(name: string): Judge {
  let told: string | null = null;
  return async (sessions, runner) => {
    const { state, queued, heldBecause, setup } = await runner.call('agent/get', { name });
    if (setup?.error) throw new HailtreeError('setup-failed', setup.error);
    if (heldBecause && heldBecause !== told) warn(`The messages of ${name} are held. ${(told = heldBecause)}`);
    if (state === 'waiting') return sessions.find((row) => row.agent === name && row.blocked);
    if (state === 'working' || queued > 0 || setup) return undefined;
    // The watched row may be a moment behind the run's end.
    const { session } = await runner.call('session/find', { target: name });
    return session?.state === 'working' ? undefined : session;
  };
}
