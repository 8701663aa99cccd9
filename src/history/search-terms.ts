// What people type to search, in the shell and in the editor.
import { HailtreeError } from '../base/errors';
import { type Environment, resolvePath } from '../base/paths';
import { oneLine } from '../conversation/safe-text';
import { localDay } from './labels';
import type { Term } from './types';

const DAY_MS = 86_400_000;
const UNITS_MS: Record<string, number> = { h: DAY_MS / 24, d: DAY_MS, w: 7 * DAY_MS };
/** A quote that is not closed yet reaches to the end, since the editor searches while one types. */
const TOKEN = /(?:(file|cmd|since):\s*)?(?:["“„]([^"“”]*)["“”]?|(\S+))/gi;

export function wordTerms(text: string): Term[] {
  return text.split(/\s+/).flatMap((word): Term | [] => (word ? { kind: 'text', text: word } : []));
}

/** A path that starts with `./`, `../` or `~` is made whole. Another relative one is found below any folder. */
export function fileTerm(typed: string, env: Environment, folder = '.'): Term {
  const isAnchored = /^(\.\.?|~)($|[\\/])/.test(typed);
  return {
    kind: 'edit',
    text: isAnchored ? resolvePath(typed.startsWith('~') ? typed : `${folder}/${typed}`, env) : typed,
  };
}

/** Words in any order, phrases in quotes, `file:`, `cmd:` and `since:`. Fails with `usage`. */
export function parseSearch(typed: string, env: Environment, folder?: string): { terms: Term[]; since?: number } {
  const search: { terms: Term[]; since?: number } = { terms: [] };
  for (const [, prefix = '', phrase, word = ''] of typed.matchAll(TOKEN)) {
    const [field, text] = [prefix.toLowerCase(), phrase ?? word];
    if (!text.trim() || /^(file|cmd|since):$/i.test(word)) continue;
    if (field === 'since') search.since = parseSince(text);
    else if (field === 'file') search.terms.push(fileTerm(text, env, folder));
    else search.terms.push({ kind: field === 'cmd' ? 'command' : 'text', text });
  }
  return search;
}

/** A local day or time, `today`, `yesterday`, or a span such as `7d`. Fails with `usage`. */
export function parseSince(typed: string, now = new Date()): number {
  const text = typed.trim().toLowerCase();
  const daysAgo = ['today', 'yesterday'].indexOf(text);
  if (daysAgo !== -1) return new Date(now.getFullYear(), now.getMonth(), now.getDate() - daysAgo).getTime();
  const [, count, unit = ''] = /^(\d{1,5}) ?(h|d|w)(?:(?:our|ay|eek)s?)?(?: ago)?$/.exec(text) ?? [];
  if (count) return now.getTime() - Number(count) * (UNITS_MS[unit] ?? 0);

  const [, day = '', time = '00:00'] = /^(\d{4}-\d\d-\d\d)(?:[t ](\d\d:\d\d\S*))?$/.exec(text) ?? [];
  const since = new Date(`${day}T${time.toUpperCase()}`).getTime();
  // JavaScript takes the 31st of February for a day in March.
  if (!Number.isNaN(since) && localDay(new Date(`${day}T12:00`)) === day) return since;
  const example = `${localDay(now)}, yesterday, or a span such as 12h, 7d or 2w`;
  throw new HailtreeError('usage', `"${oneLine(typed, 40)}" is no date. Write it as ${example}.`);
}
