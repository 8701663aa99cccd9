import { may } from '../../api/capabilities';
import { HailtreeError } from '../../base/errors';
import { withoutPasteMarks } from '../../claude/records';
import type { Submitted } from '../../claude/typed-input';
import { exceededLimit } from '../../conversation/limits';
import { plainText } from '../../conversation/safe-text';

const INVISIBLE = /[\p{Cf}\p{Default_Ignorable_Code_Point}]/gu;
/** Emoji and several scripts need the joiners and variation selectors. */
const MEANINGFUL = /[\p{Join_Control}\p{Variation_Selector}]/u;
/** What Claude Code acts on by itself, instead of passing it to the model. */
const COMMAND = /^(?:[!/]|(?:exit|quit|:w?q!?)$)/i;
/** Up to the end of the line, or to the first space after 400 characters. */
const PIECE = /(?!$)[^\n]{0,400}\S*\s?/g;
/** Anything longer is pasted material indeed. */
const MAX_TYPED_LENGTH = 8000;
const MAX_PIECES = 100;

/** The text as it is sent. Nothing in it can end a paste or press a key, and from Discord it is never a command. */
export function replyText(typed: string, surface: string): string {
  const tooLong = exceededLimit(Buffer.byteLength(typed), []);
  if (tooLong) throw new HailtreeError('reply-too-long', tooLong);
  const text = plainText(typed.replace(/\r\n?|[\u2028\u2029]/g, '\n'))
    .replace(INVISIBLE, (character) => (MEANINGFUL.test(character) ? character : ''))
    .trim();
  if (!visible(text)) throw new HailtreeError('reply-empty', 'The reply is empty.');
  if (!isCommand(text) || may(surface, 'send-commands')) return text;
  throw new HailtreeError(
    'reply-is-command',
    'Claude Code would run this as a command, which a reply from Discord may not do. Put a word in front of it.',
  );
}

/** At its prompt Claude Code attaches, with no permission check, a file that is mentioned and an image whose path is pasted. */
export function textToType(text: string, surface: string): string {
  if (may(surface, 'send-commands')) return text;
  return text
    .replace(/(?<![A-Za-z0-9])@/g, '\\@')
    .replace(/\S+/g, (word) =>
      /\.(png|jpe?g|gif|webp)['"]?$/i.test(visible(word).replaceAll('\\', '')) ? `\`${word}\`` : word,
    );
}

/**
 * Cuts the text into small pastes. Claude Code marks a paste of several lines as pasted material, which the model
 * does not take for the user's own words. No word is cut, since half of one might pass for an image's path.
 */
export function piecesOf(text: string): string[] {
  // After a final @word or backslash, Enter would complete the word or start a new line.
  const whole = `${text} `;
  const pieces = whole.length <= MAX_TYPED_LENGTH ? whole.match(PIECE) : null;
  return pieces && pieces.length <= MAX_PIECES ? pieces : [whole];
}

export function confirms(submitted: Submitted, text: string): boolean {
  return (submitted.isCommand && isCommand(text)) || holdsReply(submitted.text, text);
}

export function isCommand(text: string): boolean {
  return COMMAND.test(visible(text));
}

/** Whether a recorded prompt holds the reply. Claude Code changes white space and drops invisible characters. */
export function holdsReply(prompt: string, reply: string): boolean {
  const letters = (text: string): string => visible(withoutPasteMarks(text)).replace(/\s+/g, '').normalize();
  return letters(prompt).includes(letters(reply));
}

function visible(text: string): string {
  return text.replace(INVISIBLE, '').trim();
}
