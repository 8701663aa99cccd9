import { readPageBefore } from '../../claude/transcript-events';
import { LIMITS } from '../../conversation/limits';
import { type Reason } from '../../conversation/state';
import { folderName } from '../../sessions/labels';
import type { LiveSession } from '../../sessions/session';
import type { Login } from '../bot';
import { mayShow } from '../bridge';
import { literal } from '../text/markdown';

const REASONS: Record<Reason, string> = {
  permission: 'needs permission',
  question: 'has a question',
  plan: 'has a plan to approve',
  error: 'stopped on an error',
  dialog: 'shows a dialog',
  finished: 'finished',
};
/** How far back the last answer is looked for. */
const MAX_PAGES = 10;

type Place = Partial<Pick<LiveSession, 'agent' | 'repo' | 'cwd' | 'branch'>>;

/** `**laptop** · shop · main`: the machine, then where on it. It holds no text of the conversation. */
export function placeOf({ config }: Login, place: Place): string {
  return [
    `**${literal(config.value.settings.machineName)}**`,
    ...placeNames(place).map((name) => literal(name, 50)),
  ].join(' · ');
}

export function placeNames({ agent, repo, cwd, branch }: Place): string[] {
  const folder = folderName(repo ?? cwd ?? '');
  return [agent && `agent ${agent}`, folder !== agent && folder, branch].filter((name): name is string =>
    Boolean(name),
  );
}

export function stateOf({ state, reason, unread }: LiveSession): { mark: string; text: string } {
  if (reason && reason !== 'finished') return { mark: '🔴', text: REASONS[reason] };
  if (reason || unread) return { mark: '🟡', text: REASONS.finished };
  return { mark: state === 'working' ? '🟢' : '⚪', text: state };
}

/** Discord shows this as `5 minutes ago`, and keeps it current. */
export function timeAgo(time: string): string {
  return `<t:${Math.floor(Date.parse(time) / 1000)}:R>`;
}

/** The agent that drives a session. None while a terminal has that agent's conversation. */
export function drivingAgent({ agent, origin }: LiveSession): string | null {
  return origin === 'agent' ? agent : null;
}

/** As far as it may be shown. For a session that stopped on an error, that error. */
export async function lastAnswer(login: Login, session: LiveSession): Promise<string | undefined> {
  if (mayShow(login, 'transcript')) return lastInTranscript(session);
  const agent = drivingAgent(session);
  if (!agent) return undefined;
  // The agent may have been deleted since the session was seen.
  const runs = await login.runner.call('run/list', { agent, limit: LIMITS.queuedMessages * 2 }).catch(() => []);
  const last = runs.findLast(({ sessionId, text, error }) => sessionId === session.sessionId && (text || error));
  return last?.error ?? last?.text;
}

async function lastInTranscript({ transcript, reason, preview }: LiveSession): Promise<string | undefined> {
  if (reason === 'error' && preview) return preview;
  if (!transcript) return undefined;
  for (let end = Infinity, pages = 0; end > 0 && pages < MAX_PAGES; pages++) {
    const page = await readPageBefore(transcript, end, 20).catch(() => undefined);
    const answer = page?.events.findLast((event) => event.type === 'text' && !event.parent);
    if (answer?.type === 'text') return answer.text;
    end = page?.start ?? 0;
  }
  return undefined;
}
