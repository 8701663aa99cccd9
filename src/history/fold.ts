/**
 * Accents, Hebrew and Arabic vowel points, and variation selectors. Other marks stay, because they make another letter:
 * Japanese voicing marks, Indic and Thai vowel signs.
 */
// eslint-disable-next-line no-misleading-character-class -- Each mark is meant to match by itself.
const ACCENTS = /(?=\p{M})[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\u1ab0-\u1aff\u1dc0-\u1dff\ufe00-\ufe2f]/gu;
/** Letters that Unicode does not take apart, and the Greek final sigma. */
const PLAIN_LETTERS: Record<string, string> = { ø: 'o', ł: 'l', đ: 'd', ħ: 'h', æ: 'ae', œ: 'oe', ς: 'σ' };
const SPECIAL_LETTER = new RegExp(`[${Object.keys(PLAIN_LETTERS).join('')}]`, 'g');

/** Text as it is compared: without case or accents, and with each run of white space as one space. */
export function fold(text: string): string {
  const letters = /[^\0-\x7f]/.test(text) ? foldUnicode(text) : text.toLowerCase();
  return letters.replace(/\s\s+|[^\S ]/g, ' ');
}

function foldUnicode(text: string): string {
  // The way through upper case turns ß into ss and ı into i.
  const lower = text.normalize('NFKD').replace(ACCENTS, '').toLowerCase().toUpperCase().toLowerCase();
  return lower.replace(SPECIAL_LETTER, (letter) => PLAIN_LETTERS[letter] ?? letter).normalize('NFC');
}

/** Where `folded` last occurs in `text`, as indices into `text` itself. */
export function findFolded(text: string, folded: string): { start: number; end: number } | undefined {
  const at = fold(text).lastIndexOf(folded);
  if (at === -1) return undefined;
  const start = longestPrefix(text, at);
  const end = longestPrefix(text, at + folded.length);
  // A match can end inside a character that folds to several, such as ß.
  const isShort = fold(text.slice(0, end)).length < at + folded.length;
  return { start, end: isShort ? wholeCharacters(text, end + 1) : end };
}

/** The length of the longest start of `text` that folds to at most `foldedLength`. */
function longestPrefix(text: string, foldedLength: number): number {
  let [low, high] = [0, text.length];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fold(text.slice(0, wholeCharacters(text, middle))).length <= foldedLength) low = middle;
    else high = middle - 1;
  }
  return wholeCharacters(text, low);
}

/** Moves an index out of the middle of a surrogate pair. */
export function wholeCharacters(text: string, index: number): number {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff ? index + 1 : index;
}
