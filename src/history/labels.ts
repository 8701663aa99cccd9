import { counted, formatAge, formatBytes } from '../conversation/labels';
import { oneLine } from '../conversation/safe-text';
import type { ArchiveStatus, PastSession, Progress } from './types';

/** The day in the local time zone, as `2026-03-09`. */
export function localDay(time: Date): string {
  const pad = (number: number): string => String(number).padStart(2, '0');
  return `${time.getFullYear()}-${pad(time.getMonth() + 1)}-${pad(time.getDate())}`;
}

const WEEKDAYS = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'];

/** `Today`, `Yesterday`, or `Monday, 2026-03-09`. */
export function dayLabel(time: Date, now = new Date()): string {
  const day = localDay(time);
  if (day === localDay(now)) return 'Today';
  if (day === localDay(new Date(now.getFullYear(), now.getMonth(), now.getDate() - 1))) return 'Yesterday';
  return `${WEEKDAYS[time.getDay()]}, ${day}`;
}

export function titleOf({ title }: Pick<PastSession, 'title'>): string {
  return title ?? 'Untitled session';
}

export function ageOf({ modified }: PastSession): string {
  return formatAge(Date.now() - Date.parse(modified));
}

/** The folder's own name. The session may come from a system with other separators. */
export function projectName(cwd: string | null): string {
  return cwd === null ? 'Unknown folder' : oneLine(cwd.split(/[\\/]/).findLast(Boolean) ?? cwd);
}

export function progressLabel({ done, total }: Progress): string {
  return `Indexing past sessions… ${Math.floor((100 * done) / Math.max(total, 1))}%`;
}

export const WHY_ARCHIVE =
  'Claude Code deletes a conversation 30 days after its last use, and its tokens with it. Hailtree can keep them all, which as a rule takes no room until then.';

export function archiveText({ on, sessions, swept, bytes, ownBytes }: ArchiveStatus): string {
  const state = `The archive is ${on ? 'on' : 'off'}`;
  if (sessions === 0) return `${state}, and empty.`;
  const size = `${counted(sessions, 'session')} in ${formatBytes(bytes)}`;
  const room =
    ownBytes === bytes
      ? ''
      : ownBytes === 0
        ? ", all of it shared with Claude Code's own files"
        : `, of which ${formatBytes(ownBytes)} take room of their own`;
  return `${state}. It holds ${size}${room}.${swept > 0 ? ` Claude Code has deleted ${swept} of the sessions.` : ''}`;
}
