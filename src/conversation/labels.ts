import type { Settlement } from './asks';
import type { RunSummary, Tokens } from './events';
import { oneLine } from './safe-text';

/** How long ago, in its largest unit: `45s`, `12m`, `3h`, `2d`. */
export function formatAge(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 86_400 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}

/** The same for what stays on screen, which seconds would redraw all the time. */
export function coarseAge(ms: number): string {
  return ms < 60_000 ? '<1m' : formatAge(ms);
}

/** How long something took: `0.4s`, `42s`, `3m 5s`, `1h 20m`. */
export function formatDuration(ms: number): string {
  if (ms < 9950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** `950`, `12.3k`, `4.5M` */
export function formatCount(count: number): string {
  if (count < 1000) return String(count);
  const [size, unit] = count < 999_950 ? [1e3, 'k'] : count < 999_950_000 ? [1e6, 'M'] : [1e9, 'B'];
  return `${Number((count / size).toFixed(1))}${unit}`;
}

/** `512 B`, `12.3 KB`, `4.5 MB` */
export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 3);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${['B', 'KB', 'MB', 'GB'][power]}`;
}

/** `1 run`, `2 runs`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatUsd(usd: number): string {
  return `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
}

export function totalTokens({ input, output, cacheCreation, cacheRead }: Tokens): number {
  return input + output + cacheCreation + cacheRead;
}

/** The share of input tokens that came from the cache, from 0 to 1. Null without input. */
export function cacheHitRate({ input, cacheCreation, cacheRead }: Tokens): number | null {
  const all = input + cacheCreation + cacheRead;
  return all > 0 ? cacheRead / all : null;
}

/** The line that ends a run on every surface: `4.2s · 12.3k tokens · 87% cached · $0.0312` */
export function runFigures({
  durationMs,
  tokens,
  costUsd,
}: Pick<RunSummary, 'durationMs' | 'tokens' | 'costUsd'>): string {
  const hitRate = cacheHitRate(tokens);
  return [
    durationMs !== null && formatDuration(durationMs),
    totalTokens(tokens) > 0 && `${formatCount(totalTokens(tokens))} tokens`,
    hitRate !== null && `${Math.round(hitRate * 100)}% cached`,
    costUsd !== null && formatUsd(costUsd),
  ]
    .filter(Boolean)
    .join(' · ');
}

const OUTCOMES = { allow: 'Allowed', always: 'Always allowed', deny: 'Denied', withdrawn: 'Withdrawn' };
const PLACES: Record<string, string> = {
  editor: 'in the editor',
  cli: 'in the shell',
  timeout: 'because nobody answered in time',
  'changed-file': 'because the file had changed',
};

/** `Allowed in the editor`, `Denied on Discord by ada` */
export function settlementLabel({ outcome, by, choices }: Settlement): string {
  if (by === 'terminal') return 'Answered in the terminal';
  if (by === 'window') return "Answered in the session's own window";
  if (by === 'hand-back') return 'Went back to its terminal';
  if (by === 'unreachable') return 'Its machine cannot be reached';
  const verb = choices && outcome === 'allow' ? 'Answered' : OUTCOMES[outcome];
  if (by === null) return verb;
  if (by.startsWith('discord:')) return `${verb} on Discord by ${oneLine(by.slice('discord:'.length), 40)}`;
  return `${verb} ${PLACES[by] ?? `by ${oneLine(by, 40)}`}`;
}

/** A file's name. For one in an agent's inbox, that is without the timestamp that it was given there. */
export function attachedName(file: string): string {
  const [name = '', folder] = file.split(/[\\/]/).reverse();
  return folder === '.inbox' ? name.replace(/^(\d{13}-)+/, '') : name;
}
