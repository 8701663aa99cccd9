import path from 'node:path';
import { asArray, asString, isObject, parseObject } from '../base/json';
import { readSmallFile } from '../base/small-files';
import { shortText } from './tail-notes';

export interface IndexedTitles {
  customTitle?: string;
  summary?: string;
  firstPrompt?: string;
}

export function sessionsIndexFile(projectDir: string): string {
  return path.join(projectDir, 'sessions-index.json');
}

/** The titles in an index, by session id. Only some CLIs wrote one, and it is often empty or stale. */
export function readSessionsIndex(file: string): Map<string, IndexedTitles> {
  const entries = asArray(parseObject(readSmallFile(file) ?? '')?.entries).filter(isObject);
  return new Map(
    entries.map((entry) => [
      asString(entry.sessionId) ?? '',
      {
        customTitle: shortText(entry.customTitle),
        summary: shortText(entry.summary),
        firstPrompt: entry.firstPrompt === 'No prompt' ? undefined : shortText(entry.firstPrompt),
      },
    ]),
  );
}
