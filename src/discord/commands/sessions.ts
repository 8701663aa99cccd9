import { HailtreeError } from '../../base/errors';
import { listSessions } from '../../sessions/list';
import type { LiveSession } from '../../sessions/session';
import { drivingAgent, lastAnswer, placeNames, stateOf, timeAgo } from '../attention/describe';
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
      const { settings, context } = bridge.config.value;
      const sessions = await listSessions(context);
      const lines = sessions.map((session) => {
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
      const sessions = await listSessions(bridge.config.value.context);
      const { session } = chosen(choices(bridge, sessions), options.getString('session', true)) ?? {};
      if (!session) throw new HailtreeError('session-not-found', 'No live session matches that. /sessions lists them.');
      if (!drivingAgent(session)) requireSharing(bridge);
      const posts = markdownPosts((await lastAnswer(bridge, session)) ?? '', 'answer.md');
      return posts.length > 0 ? posts : 'That session has not answered yet.';
    },
  },
] satisfies Command[];

function choices(bridge: Bridge, sessions: LiveSession[]): (Choice & { session: LiveSession })[] {
  return sessions.map((session) => {
    const name = [...placeNames(session), stateOf(session).text, mayShow(bridge, 'transcript') && session.title];
    return { session, name: name.filter(Boolean).join(' · '), value: session.sessionId ?? String(session.pid) };
  });
}
