import { isBlocked } from '../../conversation/state';
import type { LiveSession } from '../../sessions/session';
import { waitingSessions, waitKey } from '../../sessions/waiting';
import { type Bridge, mayShow } from '../bridge';
import { persist } from '../persist';
import { preview } from '../post';
import { hasPassed } from '../presence';
import { inlineCode, literal } from '../text/markdown';
import type { Asks } from './asks';
import { drivingAgent, lastAnswer, placeOf, stateOf, timeAgo } from './describe';

const ANSWER_LENGTH = 900;
/** How many of a session's resolved alerts can still be replied to. */
const KEPT_ALERTS = 20;

/** Keeps one alert in #needs-you for each time that a session waits. Returns what to call when time has passed. */
export function alertOfSessions(bridge: Bridge, asks: Asks): () => Promise<void> {
  const { records, server, poster, presence, config, sessions, log } = bridge;
  /** When each wait was first seen, for sessions that do not say since when. */
  let firstSeen = new Map<string, string>();
  /** Waits that an ask has spoken for. Its session may still look blocked for a moment after it is settled. */
  let covered = new Set<string>();

  async function resolve(live: LiveSession[], waits: Map<string, LiveSession>): Promise<void> {
    const counts = new Map<string, number>();
    for (const [key, alert] of records.all('alert').reverse()) {
      const session = live.find((each) => sessionKey(each) === alert.session);
      if (!alert.isResolved && !waits.has(key)) {
        await poster.conclude(alert, `✅ **${resolution(session)}**`);
        await records.save(['alert', key, { ...alert, isResolved: true }]);
      }
      const count = (counts.get(alert.session) ?? 0) + 1;
      counts.set(alert.session, count);
      if (!session || (count > KEPT_ALERTS && !waits.has(key))) await records.save(['alert', key, null]);
    }
  }

  const update = persist('Posting alerts', log, async () => {
    const live = sessions.value;
    const channelId = server.alertsId;
    if (!live || !channelId || asks.covers(null) === undefined) return;
    const waits = new Map(waitingSessions(live).map((session) => [waitKey(session), session]));
    const now = new Date().toISOString();
    firstSeen = new Map([...waits.keys()].map((key) => [key, firstSeen.get(key) ?? now]));
    covered = new Set(
      [...waits].flatMap(([key, { sessionId }]) => (covered.has(key) || asks.covers(sessionId) ? key : [])),
    );
    await resolve(live, waits);

    for (const [key, session] of waits) {
      // An agent's ask speaks for itself, also when the registry tells of it first.
      const agent = drivingAgent(session);
      const isAnnounced = agent && (server.channelOf(agent) || waitsForAnswer(session));
      if (isAnnounced || covered.has(key) || records.get('alert', key) || !presence.isAway) continue;
      if (!hasPassed(config.value.settings.alertAfterSeconds, session.since ?? firstSeen.get(key) ?? now)) continue;
      const post = { content: await alertText(bridge, session), ping: bridge.application.ownerId };
      const { id: messageId } = await poster.send(channelId, `alert ${key}`, post);
      await records.save([
        'alert',
        key,
        { channelId, messageId, session: sessionKey(session), agent, isResolved: false },
      ]);
    }
  });
  sessions.onDidChange(() => void update());
  return update;
}

function waitsForAnswer({ reason }: LiveSession): boolean {
  return isBlocked(reason) && reason !== 'error';
}

function sessionKey({ sessionId, pid, procStart }: LiveSession): string {
  return sessionId ?? `${pid}-${procStart}`;
}

async function alertText(bridge: Bridge, session: LiveSession): Promise<string> {
  const { mark, text } = stateOf(session);
  const lines = [
    `<@${bridge.application.ownerId}> ${placeOf(bridge, session)}`,
    `${mark} **${text}**${session.since ? ` ${timeAgo(session.since)}` : ''}`,
  ];
  const isShared = mayShow(bridge, 'transcript');
  if (!isShared && !drivingAgent(session)) return lines.join('\n');

  if (isShared && session.title) lines.push(`*${literal(session.title)}*`);
  const answer = preview((await lastAnswer(bridge, session)) ?? '', ANSWER_LENGTH);
  if (answer.text) lines.push('', answer.text);
  const isBlockedNow = waitsForAnswer(session);
  if (isShared && isBlockedNow && session.preview) lines.push(inlineCode(session.preview, 200));
  const hints = [
    !answer.isWhole && '/show gives the whole answer.',
    drivingAgent(session)
      ? '/link-agent gives it a channel.'
      : isBlockedNow
        ? 'It has to be answered in its terminal.'
        : 'Reply to this message to answer.',
  ];
  return [...lines, `-# ${hints.filter(Boolean).join(' ')}`].join('\n');
}

function resolution(session: LiveSession | undefined): string {
  if (!session) return 'The session has ended';
  return session.state === 'working' ? 'Resolved: it is working again' : 'Resolved';
}
