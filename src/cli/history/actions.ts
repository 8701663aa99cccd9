import fs from 'node:fs';
import { errorMessage, HailtreeError } from '../../base/errors';
import { resolvePath } from '../../base/paths';
import { keepTranscripts } from '../../history/archive/keep';
import { HistoryIndex } from '../../history/history-index';
import { fileTerm, parseSince, wordTerms } from '../../history/search-terms';
import type { PastSession, SessionQuery, Term, UsageGrouping } from '../../history/types';
import { listSessions } from '../../sessions/list';
import { sessionOptions } from '../list/options';
import { type OutputOptions, print, printJson, printJsonRows, warn } from '../output';
import { ProgressLine } from './progress';
import type { WithLive } from './tables';

export interface SessionsOptions extends OutputOptions {
  limit: number;
  project?: string;
}

export interface SearchOptions extends SessionsOptions {
  words?: boolean;
  file?: string[];
  command?: string[];
  since?: string;
}

export interface UsageOptions extends OutputOptions {
  by: UsageGrouping;
}

export async function history(options: SessionsOptions): Promise<void> {
  const found = await ask((index) => index.sessions(queryOf(options)));
  const sessions = await markLive(found, options);
  if (options.json) return printJsonRows(sessions);
  if (sessions.length === 0) return print(`There is no past session in ${placeOf(options)}.`);
  (await import('./tables')).printHistory(sessions);
  mentionRest(found, options);
  if (process.stderr.isTTY) (await import('./archive')).offerArchive();
}

export async function search(text: string, options: SearchOptions): Promise<void> {
  const terms = termsOf(text, options);
  const since = options.since === undefined ? undefined : parseSince(options.since);
  if (terms.length === 0 && since === undefined) {
    const message =
      'Give the text to search for, as in: hailtree search "rate limit". Or give --file, --command or --since.';
    throw new HailtreeError('usage', message);
  }
  const found = await ask((index) => index.search(terms, { ...queryOf(options), since }));
  const hits = await markLive(found, options);
  if (options.json) return printJsonRows(hits);
  if (hits.length === 0) return print(`No session in ${placeOf(options)} ${whyNone(terms, options)}`);
  (await import('./tables')).printHits(hits);
  mentionRest(found, options);
}

export async function usage({ by, json }: UsageOptions): Promise<void> {
  const result = await ask((index) => index.usage(by));
  if (json) return printJson(result);
  if (result.groups.length === 0) return print(`No session in ${placeOf({})} has used any tokens.`);
  (await import('./tables')).printUsage(result, by);
}

function termsOf(text: string, { words, file = [], command = [] }: SearchOptions): Term[] {
  if ([...file, ...command].some((value) => !value.trim()))
    throw new HailtreeError('usage', '--file needs a path, and --command some text of the command.');
  const said: Term[] = words ? wordTerms(text) : text.trim() ? [{ kind: 'text', text }] : [];
  return [
    ...file.map((typed) => fileTerm(typed.trim(), process.env)),
    ...command.map((typed): Term => ({ kind: 'command', text: typed })),
    ...said,
  ];
}

function whyNone(terms: Term[], { since }: SearchOptions): string {
  const [{ kind = undefined, text = '' } = {}] = terms;
  if (terms.length !== 1 || since !== undefined) return 'matches all of that.';
  if (kind === 'edit' && text.includes('*'))
    return 'has changed such a file. --file takes a name or a folder, no pattern.';
  if (kind === 'edit') return 'has changed that file with an edit tool. For a shell command that did, try --command.';
  if (kind === 'command') return 'has run such a command.';
  return `has that text. Tool output is not searched.${/\S\s+\S/.test(text) ? ' --words finds the words in any order.' : ''}`;
}

async function ask<T>(question: (index: HistoryIndex) => T): Promise<T> {
  const options = sessionOptions();
  await keepTranscripts(options).catch((error: unknown) => warn(`hailtree: ${errorMessage(error)}`));
  const progress = new ProgressLine();
  const index = new HistoryIndex(options, (state) => progress.show(state));
  try {
    return question(index);
  } finally {
    index.close();
    progress.clear();
  }
}

/** It asks for one session too many, to learn whether there are more. */
function queryOf({ limit, project }: SessionsOptions): SessionQuery {
  return { limit: limit && limit + 1, belongingTo: project === undefined ? undefined : spellingsOf(project) };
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
