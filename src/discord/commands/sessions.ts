import { HailtreeError } from '../../base/errors';
import { markId } from '../../sessions/marks';
import { drivingAgent, type Session } from '../../sessions/session';
import { lastAnswer, placeNames, stateOf, timeAgo } from '../attention/describe';
import { requireSharing } from '../attention/reply';
import { type Bridge, mayShow } from '../bridge';
import { listPosts, markdownPosts } from '../post';
import { literal } from '../text/markdown';
import { type Choice, chosen, type Command } from './command';

export const SESSION_COMMANDS = [
  {
    name: 'sessions',
    description: 'List the live Claude Code sessions, most urgent first',
    async run(bridge) {
      const { settings } = bridge.config.value;
      const lines = (await sessionsOf(bridge)).map((session) => {
        const { mark, text } = stateOf(session);
        const place = placeNames(session).map((name) => literal(name, 50));
        const facts = [
          `${mark} **${text}**`,
          ...place,
          session.origin === 'headless' && 'headless',
          session.since && timeAgo(session.since),
        ];
        const title = mayShow(bridge, 'transcript') && session.title ? `\n-# ${literal(session.title)}` : '';
        return facts.filter(Boolean).join(' · ') + title;
      });
      const machine = `**${literal(settings.machineName)}**`;
      return lines.length > 0
        ? listPosts([`Sessions on ${machine}`, ...lines])
        : `No session is running on ${machine}.`;
    },
  },
  {
    name: 'show',
    description: "Show a live session's last answer in full",
    options: [
      {
        name: 'session',
        description: 'The session',
        required: true,
        suggest: (bridge) => choices(bridge, bridge.sessions.value ?? []),
      },
    ],
    async run(bridge, { options }) {
      const { session } = chosen(choices(bridge, await sessionsOf(bridge)), options.getString('session', true)) ?? {};
      if (!session) throw new HailtreeError('session-not-found', 'No live session matches that. /sessions lists them.');
      if (!drivingAgent(session)) requireSharing(bridge);
      const posts = markdownPosts((await lastAnswer(bridge, session)) ?? '', 'answer.md');
      // An agent's result is listed until it is read, and someone who only uses Discord has no other way to read it.
      if (drivingAgent(session) && session.unread && session.since) {
        await bridge.runner.call('attention/read', { waits: [{ sessionId: markId(session), since: session.since }] });
      }
      return posts.length > 0 ? posts : 'That session has not answered yet.';
    },
  },
] satisfies Command[];

/** A command can come before the first scan has ended. */
async function sessionsOf({ sessions, runner, config }: Bridge): Promise<Session[]> {
  return sessions.value ?? runner.call('session/watch', { configDirs: config.value.context.configDirs });
}

function choices(bridge: Bridge, sessions: Session[]): (Choice & { session: Session })[] {
  return sessions.map((session) => {
    const name = [...placeNames(session), stateOf(session).text, mayShow(bridge, 'transcript') && session.title];
    return {
      session,
      name: name.filter(Boolean).join(' · '),
      value: session.sessionId ?? String(session.pid ?? session.key),
    };
  });
}
