import type { Cursor } from '../api/conversations';
import { HailtreeError } from '../base/errors';
import { statOf } from '../base/small-files';

/** What a cursor stands for. */
export interface Place {
  offset: number;
  /** In an agent's conversation: the last run whose end lies before here. */
  lastRun?: string;
}

/** It names the file's inode too, since an offset means nothing in a file that has taken this one's place. */
export function cursorOf(inode: number, { offset, lastRun = '' }: Place): Cursor {
  return [inode, offset, lastRun].join(':');
}

/** In the file as it is now. */
export function cursorAt(file: string | null, place: Place): Cursor {
  const { ino = 0, size = 0 } = statOf(file ?? '') ?? {};
  return cursorOf(ino, { ...place, offset: Math.min(place.offset, size) });
}

export function placeOf(file: string | null, cursor: Cursor): Place {
  const [, inode, offset, lastRun] = /^(\d+):(\d+):(.*)$/.exec(cursor) ?? [];
  const stats = statOf(file ?? '');
  const place = { offset: Number(offset), lastRun: lastRun || undefined };
  // A file that is gone is the reader's to report.
  const fits = !stats || place.offset === 0 || (stats.ino === Number(inode) && place.offset <= stats.size);
  if (offset && fits) return place;
  throw staleCursor();
}

export function staleCursor(): HailtreeError {
  const message = 'The conversation was replaced or rewound while it was being read. Open it again.';
  return new HailtreeError('cursor-stale', message);
}
