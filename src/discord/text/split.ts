import { FENCE } from './markdown';

export const MESSAGE_LIMIT = 2000;

/** Places to cut, best first: a paragraph, a line, a sentence, a word. */
const SEPARATORS = ['\n\n', '\n', '. ', '。', ' '];
const FENCE_LINE = /^```.*$/gm;

/**
 * Cuts what `discordMarkdown` gives into pieces of at most `limit` characters. A code block that spans a cut is closed
 * and opened again, with its language.
 */
export function splitMessage(text: string, limit = MESSAGE_LIMIT): string[] {
  const pieces: string[] = [];
  let rest = text.trim();
  /** The opening line of the code block in which `rest` starts. */
  let fence: string | undefined;
  while (rest) {
    const opening = fence ? `${fence}\n` : '';
    const fits = opening.length + rest.length <= limit;
    const cut = fits ? rest.length : cutPoint(rest, limit - opening.length - `\n${FENCE}`.length);
    const body = rest.slice(0, cut).trimEnd();
    rest = rest.slice(cut);
    for (const [line] of body.matchAll(FENCE_LINE)) fence = fence ? undefined : line;

    let piece = opening + body;
    if (fence) {
      // A block that has only just opened belongs to the next piece.
      const isEmpty = piece === `${fence}\n` || piece === fence || piece.endsWith(`\n${fence}`);
      piece = isEmpty ? piece.trimEnd().slice(0, -fence.length).trimEnd() : `${piece}\n${FENCE}`;
      if (rest.trimStart().startsWith(FENCE)) [rest, fence] = [rest.trimStart().slice(FENCE.length), undefined];
    }
    if (!fence) rest = rest.replace(/^\s*\n/, '');
    if (piece.trim()) pieces.push(piece);
  }
  return pieces;
}

/** The best place in the second half of the room. */
function cutPoint(text: string, room: number): number {
  const window = text.slice(0, room);
  for (const separator of SEPARATORS) {
    const at = window.lastIndexOf(separator);
    if (at >= room / 2) return at + separator.length;
  }
  return /[\ud800-\udbff]$/.test(window) ? room - 1 : room;
}
