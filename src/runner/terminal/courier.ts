import type { Delivery } from '../../api/terminal';
import { HailtreeError } from '../../base/errors';
import type { Environment } from '../../base/paths';
import { inboxObstacle } from '../../claude/inbox';
import { currentEntry, requireIdle, type TerminalSession } from '../../sessions/terminal-session';
import type { TerminalActivity } from '../attention/terminal-activity';
import type { Windows } from '../attention/windows';
import { InboxSender } from './inbox-sender';
import type { Obstacle } from './keyboard';
import { isCommand, textToType } from './reply-text';
import { findKeyboard, typeReply } from './typing';

export interface Reply {
  text: string;
  /** The surface that it came from. */
  surface: string;
}

const PLACES: Partial<Record<TerminalSession['origin'], string>> = {
  editor: "runs in Anthropic's extension",
  desktop: 'runs in Claude Desktop',
  background: 'runs in the background',
};

/** Takes a reply to a session. It types where that is safe, since only that counts as the user's own words. */
export class Courier {
  private readonly inboxes = new InboxSender();

  constructor(
    private readonly windows: Windows,
    private readonly activity: Pick<TerminalActivity, 'whileTyping'>,
  ) {}

  /** With `mayWork`, the reply may join a running turn. */
  async deliver(
    session: TerminalSession,
    { text, surface }: Reply,
    env: Environment,
    mayWork: boolean,
  ): Promise<Delivery> {
    const { sessionId, pid } = session;
    await requireIdle(session, { mayWork });
    const keyboard = await findKeyboard(session, this.windows, env);
    const obstacle = !keyboard
      ? noKeyboard(session)
      : await this.activity.whileTyping(pid, async () => {
          const found = await keyboard.obstacle();
          if (!found) await typeReply(keyboard, session, textToType(text, surface), mayWork);
          return found;
        });
    if (!obstacle) return { sessionId, via: 'typed' };

    const inbox = await requireInbox(session, text, obstacle);
    await requireIdle(session, { mayWork });
    await this.inboxes.send(session, inbox, text);
    return { sessionId, via: 'inbox', notTypedBecause: obstacle.why };
  }

  /** Refuses a reply that would have no way into the session even when that is idle. */
  async requireWay(session: TerminalSession, text: string, env: Environment): Promise<void> {
    // A keyboard that is lent to another program for now is a keyboard.
    const hasKeyboard = await findKeyboard(session, this.windows, env).then(Boolean, () => true);
    if (!hasKeyboard) await requireInbox(session, text, noKeyboard(session));
  }
}

/** Only a session in a terminal can be ended and carried on as an agent, which `terminal-unreachable` invites. */
function noKeyboard({ origin }: TerminalSession): Obstacle {
  const place = PLACES[origin];
  if (place) return { code: 'session-not-terminal', why: `the session ${place}` };
  return {
    code: 'terminal-unreachable',
    why: 'the session runs neither in tmux nor in a terminal of an open VS Code window',
  };
}

async function requireInbox(session: TerminalSession, text: string, { code, why }: Obstacle): Promise<string> {
  const entry = await currentEntry(session);
  const problem = await inboxObstacle(session, entry, text);
  if (!entry.inbox || problem)
    throw new HailtreeError(code, `Nothing was sent: ${why}, and ${problem}. Reply where it runs.`);
  if (!isCommand(text)) return entry.inbox;
  // The session can be reached, so this must not invite ending it.
  throw new HailtreeError(
    code === 'terminal-unreachable' ? 'reply-is-command' : code,
    `Nothing was sent: ${why}, and through its inbox a command would stay mere text. Type it where the session runs, or put a word in front of it.`,
  );
}
