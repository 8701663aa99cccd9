import { findFolded } from './fold';

// Each stays within a length, so that marks which are never closed cost little.
const CODE = /(?<ticks>`{1,2})(?<code>[^`\n]{1,500})\k<ticks>/;
const LINK = /\[(?<label>[^[\]\n]{1,300})\]\((?:[^()\s]|\([^()\s]{0,100}\)){1,1000}\)/;
const ESCAPED = /\\(?<escaped>[*_`~[\]#<>|])/;
const STARS = /(?<stars>\*{1,3}|~~)(?<starred>[^\s*](?:(?:[^\n]|\n(?!\n)){0,500}?\S)??)\k<stars>(?!\*)/;
const UNDERSCORES = /(?<!\w)(?<lines>_{1,3})(?<underscored>[^\s_](?:[^\n]{0,500}?[^\s_])??)\k<lines>(?!\w)/;
const MARKED = new RegExp([ESCAPED, CODE, LINK, STARS, UNDERSCORES].map(({ source }) => source).join('|'), 'g');

/** Markdown without the marks within its paragraphs. A real parser would take several times as long as the rest of a search's index. */
export function asOnScreen(text: string): string {
  return text.replace(MARKED, (...match: unknown[]) => {
    const { escaped, code, label, starred, underscored } = match.at(-1) as Record<string, string | undefined>;
    return escaped ?? code ?? asOnScreen(label ?? starred ?? underscored ?? '');
  });
}

/** Where folded words last occur in a message: as it was written, or else as it reads on screen. */
export function findInMessage(
  message: string,
  folded: string,
): { text: string; start: number; end: number } | undefined {
  for (const text of [message, asOnScreen(message)]) {
    const range = findFolded(text, folded);
    if (range) return { text, ...range };
  }
  return undefined;
}
