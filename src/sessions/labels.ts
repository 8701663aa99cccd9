import path from 'node:path';
import { oneLine } from '../conversation/safe-text';
import { callsForAttention } from './order';
import type { Session } from './session';

/** What to call a session, also before its first prompt. */
export function sessionName({ title, agent, transcript }: Session): string {
  return agent ?? title ?? (transcript ? 'Untitled session' : 'New session');
}

/** What a session waits for, or else its state. */
export function stateWord({ state, reason }: Session): string {
  return reason ?? state;
}

/** The preview for a row, where the path of the session's own folder would leave no room for the file's name. */
export function shortPreview({ preview, cwd }: Session): string | null {
  return preview && cwd ? preview.replace(`: ${cwd}${path.sep}`, ': ') : preview;
}

/** What should draw no attention is grey, whatever its state. */
export function stateColor({ state, reason, origin, snoozed }: Session): 'red' | 'yellow' | 'green' | 'grey' {
  if (state === 'idle' || origin === 'headless' || snoozed) return 'grey';
  return state === 'working' ? 'green' : reason === 'finished' ? 'yellow' : 'red';
}

export function folderName(folder: string): string {
  return oneLine(path.basename(folder) || folder);
}

export interface Counts {
  blocked: number;
  working: number;
  finished: number;
}

/** Other programs' headless runs and snoozed sessions are not counted. */
export function countSessions(sessions: Session[]): Counts {
  const counted = sessions.filter(({ origin, snoozed }) => origin !== 'headless' && !snoozed);
  return {
    blocked: counted.filter(callsForAttention).length,
    working: counted.filter(({ state }) => state === 'working').length,
    finished: counted.filter(({ reason, unread }) => reason === 'finished' || (unread && !reason)).length,
  };
}

/** `1 blocked · 2 working`, or nothing when all is idle. */
export function countsLabel(counts: Counts): string {
  return (['blocked', 'working', 'finished'] as const)
    .flatMap((kind) => (counts[kind] > 0 ? `${counts[kind]} ${kind}` : []))
    .join(' · ');
}
