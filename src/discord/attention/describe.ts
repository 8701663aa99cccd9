import { eventsBackward, listRuns } from '../../client/paging';
import { LIMITS } from '../../conversation/limits';
import { bareId } from '../../conversation/machines';
import { REASONS } from '../../conversation/state';
import { folderName, stateColor, stateText } from '../../sessions/labels';
import { drivingAgent, type Session } from '../../sessions/session';
import type { Login } from '../bot';
import { mayShow } from '../bridge';
import { literal } from '../text/markdown';

/** How far back the last answer is looked for. */
const MAX_PAGES = 2;

type Place = Partial<Pick<Session, 'machine' | 'agent' | 'repo' | 'cwd' | 'branch'>>;

/** `**laptop** · shop · main`: the machine, then where on it. It holds no text of the conversation. */
export function placeOf({ config }: Login, place: Place): string {
  return [
    `**${literal(place.machine ?? config.value.settings.machineName)}**`,
    ...placeNames({ ...place, machine: null }).map((name) => literal(name, 50)),
  ].join(' · ');
}

/** Another machine's name comes first. */
export function placeNames({ machine, agent, repo, cwd, branch }: Place): string[] {
  const folder = folderName(repo ?? cwd ?? '');
  const name = agent && bareId(agent);
  return [machine, name && `agent ${name}`, folder !== name && folder, branch].filter((each): each is string =>
    Boolean(each),
  );
}

const MARKS = { red: '🔴', yellow: '🟡', green: '🟢', grey: '⚪' };

/** An answer is finished for as long as it is unread. */
export function stateOf(session: Session): { mark: string; text: string } {
  if (session.unread && !session.reason) return { mark: MARKS.yellow, text: REASONS.finished.status };
  return { mark: MARKS[stateColor(session)], text: stateText(session) };
}

/** As far as it may be shown. For a session that stopped on an error, that error. */
export async function lastAnswer(login: Login, session: Session): Promise<string | undefined> {
  const agent = drivingAgent(session);
  // The agent may have been deleted since the session was seen, and a transcript may have gone.
  if (agent) return lastInRuns(login, agent, session).catch(() => undefined);
  return mayShow(login, 'transcript') ? lastInTranscript(login, session).catch(() => undefined) : undefined;
}

async function lastInRuns({ runner }: Login, agent: string, session: Session): Promise<string | undefined> {
  const runs = await listRuns(runner, agent, LIMITS.queuedMessages * 2);
  const last = runs.findLast(
    ({ sessionId, textStart, error }) => sessionId === session.sessionId && (textStart || error),
  );
  return last && (last.error ?? (await runner.call('run/get', { runId: last.runId })).text);
}

async function lastInTranscript(
  { runner }: Login,
  { transcript, reason, preview }: Session,
): Promise<string | undefined> {
  if (reason === 'error' && preview) return preview;
  if (!transcript) return undefined;
  for await (const event of eventsBackward(runner, { transcript }, MAX_PAGES)) {
    if (event.type === 'text' && !event.parent) return event.text;
  }
  return undefined;
}
