import stringWidth from 'string-width';
import { abbreviateHome } from '../../base/paths';
import type { Tokens } from '../../conversation/events';
import { cacheHitRate, formatCount, totalTokens } from '../../conversation/labels';
import { oneLine } from '../../conversation/safe-text';
import { ageOf, dayLabel, projectName, titleOf } from '../../history/labels';
import type { CountedSession, PastSession, SearchHit, Usage, UsageGrouping } from '../../history/types';
import { type Column, formatTable, printTable, stdoutLayout, type TableCell } from '../table';

export type WithLive<T> = T & { live: boolean };

const SHORTEST_BAR = 8;
const LONGEST_BAR = 30;

const AGE: Column = { title: 'AGE', align: 'right' };
const PROJECT: Column = { title: 'PROJECT', minWidth: 10 };
const TITLE: Column = { title: 'TITLE', minWidth: 16 };
/** The id is what `claude --resume` and `--from-session` take, so it is never cut. */
const SESSION: Column = { title: 'SESSION' };

/** One table, with a heading for each day. */
export function printHistory(sessions: WithLive<CountedSession>[]): void {
  const columns: Column[] = [
    AGE,
    TITLE,
    PROJECT,
    { title: 'BRANCH', minWidth: 8, optional: true },
    { title: 'TOKENS', align: 'right' },
    SESSION,
  ];
  const rows = sessions.map((session): TableCell[] => [
    ageCell(session),
    oneLine(titleOf(session), 80),
    projectName(session.project),
    session.branch,
    formatCount(totalTokens(session.tokens)),
    { text: session.sessionId, style: 'grey' },
  ]);
  const [heading, ...lines] = formatTable(columns, rows, stdoutLayout());
  const days = sessions.map(({ modified }) => dayLabel(new Date(modified)));
  const body = lines.map((line, index) => (days[index] === days[index - 1] ? line : `\n${days[index]}\n${line}`));
  process.stdout.write(`${[heading, ...body].join('\n')}\n`);
}

/** Each session's snippet has a line of its own, since it would be the first thing to be cut in a column. */
export function printHits(hits: WithLive<SearchHit>[]): void {
  const layout = stdoutLayout();
  const rows = hits.map((hit): TableCell[] => [
    ageCell(hit),
    oneLine(titleOf(hit), 80),
    projectName(hit.project),
    { text: hit.sessionId, style: 'grey' },
  ]);
  const [heading, ...lines] = formatTable([AGE, TITLE, PROJECT, SESSION], rows, layout);
  const indent = ' '.repeat(6);
  const snippets = formatTable(
    [{ title: '', minWidth: 10 }],
    hits.map(({ snippet }) => [snippet]),
    { width: layout.width - indent.length, color: false },
  ).slice(1);
  const body = lines.map((line, index) => {
    const snippet = snippets[index] ?? '';
    const match = oneLine(hits[index]?.match ?? '');
    return `${line}\n${indent}${layout.color && match ? snippet.replace(match, '\x1b[1;33m$&\x1b[0m') : snippet}`;
  });
  process.stdout.write(`${[heading, ...body].join('\n')}\n`);
}

export function printUsage({ totals, groups }: Usage, by: UsageGrouping): void {
  const figures = ['INPUT', 'OUTPUT', 'CACHE WRITE', 'CACHE READ', 'TOTAL'];
  const columns: Column[] = [
    { title: by.toUpperCase(), minWidth: 12, keepEnd: by === 'project' },
    // A narrow terminal does without the cache's figures rather than the total.
    ...figures.map((title): Column => ({ title, align: 'right', optional: title.startsWith('CACHE') })),
    { title: 'CACHED', align: 'right', optional: true },
  ];
  const layout = stdoutLayout();
  const rows = groups.map(({ key, tokens }): TableCell[] => [abbreviateHome(key, process.env), ...figuresOf(tokens)]);
  const total = ['Total', ...figuresOf(totals)].map((text): TableCell => ({ text, style: 'bold' }));
  if (layout.width === Infinity) return printTable(columns, [...rows, total]);

  // The bars take what the figures leave, and at least enough to be compared.
  const [heading = '', ...lines] = formatTable(columns, [...rows, total], {
    ...layout,
    width: layout.width - SHORTEST_BAR - 2,
  });
  const used = stringWidth(heading);
  const most = Math.max(...groups.map(({ tokens }) => totalTokens(tokens)));
  const room = Math.min(layout.width - used - 2, LONGEST_BAR);
  const body = lines.map((line, index) => {
    const tokens = groups[index]?.tokens;
    return tokens ? line + ' '.repeat(used + 2 - stringWidth(line)) + bar((room * totalTokens(tokens)) / most) : line;
  });
  process.stdout.write(`${[heading, ...body].join('\n')}\n`);
}

/** To an eighth of a column, and never empty. */
function bar(columns: number): string {
  const eighths = Math.max(1, Math.round(columns * 8));
  return '█'.repeat(Math.floor(eighths / 8)) + ' ▏▎▍▌▋▊▉'.charAt(eighths % 8).trim();
}

function figuresOf(tokens: Tokens): string[] {
  const counts = [tokens.input, tokens.output, tokens.cacheCreation, tokens.cacheRead, totalTokens(tokens)];
  const hitRate = cacheHitRate(tokens);
  const grouped = counts.map((count) => String(count).replace(/\B(?=(\d{3})+$)/g, ','));
  return [...grouped, hitRate === null ? '' : `${Math.round(hitRate * 100)}%`];
}

function ageCell(session: WithLive<PastSession>): TableCell {
  return session.live ? { text: 'live', style: 'green' } : ageOf(session);
}
