import type { Environment } from '../base/paths';
import { isCurrentVersion } from '../claude/registry';
import { readStartScreen, type StartScreen } from '../claude/start-screens';
import type { Holder } from './holder';
import { Memo } from './memo';
import { findPane, tmux, type TmuxPane } from './tmux';

/** All that is known of a session with neither a status in the registry nor a transcript. */
export interface Unreadable {
  since: number;
  /** What its tmux pane shows. */
  screen?: StartScreen;
  /** It has a registry entry, so its account is known. */
  isRegistered: boolean;
}

interface Look extends Omit<Unreadable, 'isRegistered'> {
  dueAt: number;
  pane?: TmuxPane;
}

/** Scans come with every change to any session, and each look starts a process. */
const OFTEN_MS = 2000;
const SELDOM_MS = 60_000;
/** Until then, a prompt on the screen may be what an earlier run has left there. */
const STARTED_MS = 15_000;

/** Looks at the panes of the sessions that cannot be read, for as long as a start-up dialog may be there. */
export class UnreadableSessions {
  private readonly looks = new Memo<Look>();

  constructor(private readonly env: Environment) {}

  async of(holder: Holder): Promise<Unreadable | undefined> {
    if (!isUnreadable(holder)) return undefined;
    const { pid, procStart, startedAt, hasTerminal, isHeadless } = holder.process;
    const key = `${pid} ${procStart}`;
    // The time names the wait, so it must not move with the hundredths by which start times are known.
    const look = this.looks.get(key) ?? this.looks.set(key, { since: startedAt - (startedAt % 1000), dueAt: 0 });
    if (hasTerminal && !isHeadless && performance.now() >= look.dueAt) {
      const pauseMs = await this.lookAgain(pid, look);
      look.dueAt = performance.now() + pauseMs;
    }
    return { since: look.since, screen: look.screen, isRegistered: holder.entry !== undefined };
  }

  endScan(): void {
    this.looks.endScan();
  }

  /** Returns how long to leave it until the next look. */
  private async lookAgain(pid: number, look: Look): Promise<number> {
    try {
      const pane = (look.pane ??= await findPane(pid, this.env));
      if (!pane) return SELDOM_MS;
      look.screen = readStartScreen(await tmux(pane.socket, ['capture-pane', '-p', '-t', pane.id], this.env));
    } catch {
      // A server that does not answer must not hold up every scan.
      return SELDOM_MS;
    }
    return look.screen?.kind === 'prompt' && Date.now() - look.since > STARTED_MS ? Infinity : OFTEN_MS;
  }
}

export function hintFor({ screen, isRegistered }: Unreadable): string {
  if (screen?.kind === 'dialog') return `It waits in its terminal for you to ${screen.task}.`;
  if (screen?.kind === 'picker') return 'Its terminal shows the list of sessions to resume.';
  if (isRegistered) return 'It has not started a conversation yet, so look at its terminal.';
  return screen
    ? 'It seems to belong to another account, so add that account to Hailtree to see it.'
    : 'Either it waits at a start-up dialog in its terminal, or it belongs to another account: add that account to Hailtree.';
}

function isUnreadable({ entry, transcript }: Holder): boolean {
  if (transcript || entry?.status || entry?.unknownStatus) return false;
  // Older versions may never give a status, and a headless run has no dialogs.
  return !entry || (isCurrentVersion(entry) && entry.entrypoint === 'cli');
}
