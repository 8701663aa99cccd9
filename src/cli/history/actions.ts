import fs from 'node:fs';
import { HailtreeError } from '../../base/errors';
import { resolvePath } from '../../base/paths';
import { HistoryIndex } from '../../history/history-index';
import type { PastSession, SessionQuery, UsageGrouping } from '../../history/types';
import { listSessions } from '../../sessions/list';
import { sessionOptions } from '../list/options';
import { type OutputOptions, print, printJson, warn } from '../output';
import { ProgressLine } from './progress';
import type { WithLive } from './tables';

export interface SessionsOptions extends OutputOptions {
  limit: number;
  project?: string;
}

export interface UsageOptions extends OutputOptions {
  by: UsageGrouping;
}

export async function history(options: SessionsOptions): Promise<void> {
  const found = ask((index) => index.sessions(queryOf(options)));
  const sessions = await markLive(found, options);
  if (options.json) return printJson(sessions);
  if (sessions.length === 0) return print(`There is no past session in ${placeOf(options)}.`);
  (await import('./tables')).printHistory(sessions);
  mentionRest(found, options);
}

export async function search(text: string, options: SessionsOptions): Promise<void> {
  if (!text.trim())
    throw new HailtreeError('usage', 'Give the text to search for, as in: hailtree search "rate limit"');
  const found = ask((index) => index.search(text, queryOf(options)));
  const hits = await markLive(found, options);
  if (options.json) return printJson(hits);
  if (hits.length === 0) return print(`No session in ${placeOf(options)} has that text. Tool output is not searched.`);
  (await import('./tables')).printHits(hits);
  mentionRest(found, options);
}

export async function usage({ by, json }: UsageOptions): Promise<void> {
  const result = ask((index) => index.usage(by));
  if (json) return printJson(result);
  if (result.groups.length === 0) return print(`No session in ${placeOf({})} has used any tokens.`);
  (await import('./tables')).printUsage(result, by);
}

function ask<T>(question: (index: HistoryIndex) => T): T {
  const progress = new ProgressLine();
  const index = new HistoryIndex(sessionOptions(), (state) => progress.show(state));
  try {
    return question(index);
  } finally {
    index.close();
    progress.clear();
  }
}

/** It asks for one session too many, to learn whether there are more. */
function queryOf({ limit, project }: SessionsOptions): SessionQuery {
  return { limit: limit && limit + 1, within: project === undefined ? undefined : spellingsOf(project) };
}

/** Claude Code records real paths. A folder that is gone still has its history. */
function spellingsOf(typed: string): string[] {
  const folder = resolvePath(typed, process.env);
  return fs.existsSync(folder) ? [folder, fs.realpathSync(folder)] : [folder];
}

async function markLive<T extends PastSession>(found: T[], { limit }: SessionsOptions): Promise<WithLive<T>[]> {
  const live = new Set((await listSessions(sessionOptions())).map(({ sessionId }) => sessionId));
  return found.slice(0, limit || undefined).map((row) => Object.assign(row, { live: live.has(row.sessionId) }));
}

function mentionRest(found: unknown[], { limit }: SessionsOptions): void {
  if (limit > 0 && found.length > limit) warn(`These are the newest ${limit}. Add --limit 0 to see all.`);
}

function placeOf({ project }: { project?: string }): string {
  return project === undefined ? sessionOptions().configDirs.join(', ') : resolvePath(project, process.env);
}
