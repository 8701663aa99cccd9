import { asArray, asNumber, asObject, asString, isObject, type JsonObject } from '../base/json';
import type { Tokens } from '../conversation/events';
import { isFromHailtree, type Letter, lettersIn, peerLetter } from './envelopes';

/** What a `user` record is. Most of them are not something that a person typed. */
export type UserRecord =
  | { kind: 'prompt'; text: string }
  /** A slash command, as typed. Most are handled by the CLI itself and start no turn. */
  | { kind: 'command'; text: string; startsTurn: boolean }
  | { kind: 'shell-input' | 'local-output'; text: string }
  /** A background task has ended, which starts a turn that nobody prompted. */
  | { kind: 'task-notification'; toolUseId?: string; status?: string; text: string }
  /** What other sessions or teammates sent. It starts a turn too. */
  | { kind: 'letters'; letters: Letter[] }
  /** The CLI starts a turn by itself, once a usage limit is lifted. */
  | { kind: 'continuation' }
  | { kind: 'tool-result' | 'interrupt' | 'compact-summary' | 'meta' };

/** Text that the CLI or an editor puts in front of what the person wrote. */
const INJECTED_CONTEXT = /^\s*(?:<(ide_[a-z_]+|system-reminder)>[\s\S]*?<\/\1>\s*)+/;

const SYNTHETIC = '<synthetic>';
const FILLERS = ['No response requested.', '(no content)'];

export function classifyUserRecord(record: JsonObject): UserRecord {
  const blocks = contentBlocks(record);
  if (blocks.some((block) => block.type === 'tool_result')) return { kind: 'tool-result' };
  if (record.isCompactSummary === true) return { kind: 'compact-summary' };
  const texts = textsOf(blocks);
  const origin = asObject(record.origin);
  if (origin?.kind === 'auto-continuation') return { kind: 'continuation' };
  if (origin?.kind === 'peer') {
    const letter = peerLetter(origin, texts.join('\n'));
    return isFromHailtree(letter) ? { kind: 'prompt', text: letter.text } : { kind: 'letters', letters: [letter] };
  }
  const letters = origin?.kind === 'human' ? [] : lettersIn(texts.join('\n'));
  if (letters.length > 0) return { kind: 'letters', letters };
  if (record.isMeta === true) return { kind: 'meta' };

  const text = texts
    .map((part) => withoutPasteMarks(part.replace(INJECTED_CONTEXT, '')))
    .filter(Boolean)
    .join('\n');
  if (text.startsWith('[Request interrupted by user')) return { kind: 'interrupt' };
  if (record.isSidechain === true && text.startsWith('[SUGGESTION MODE:')) return { kind: 'meta' };
  const tagged = classifyTaggedText(text);
  if (tagged) return tagged;
  const hasMedia = blocks.some((block) => block.type === 'image' || block.type === 'document');
  return text.trim() || hasMedia ? { kind: 'prompt', text } : { kind: 'meta' };
}

export function startsTurn(user: UserRecord): boolean {
  if (user.kind === 'command') return user.startsTurn;
  return ['prompt', 'task-notification', 'letters', 'continuation'].includes(user.kind);
}

/** A message that arrives during a turn joins it as an attachment. This is the `user` record that it stands for. */
export function joinedMessageOf(record: JsonObject): JsonObject | undefined {
  const attachment = asObject(record.attachment);
  if (attachment?.type !== 'queued_command') return undefined;
  const { isMeta, origin, prompt, source_uuid: uuid } = attachment;
  return { uuid, isMeta, origin, message: { content: asBlocks(prompt) } };
}

/** The CLI puts tags around a long paste, for the model's eyes. */
export function withoutPasteMarks(text: string): string {
  return text.replace(/<pasted_content(?: [^<>]*)?>\n?|\n?<\/pasted_content(?: [^<>]*)?>/g, '');
}

/** The CLI wraps what it does by itself in tags, in `user` records and in `system/local_command` ones. */
export function classifyTaggedText(text: string): UserRecord | undefined {
  const opening = /^\s*<([a-z-]+)>/.exec(text)?.[1];
  switch (opening) {
    case 'command-name':
    case 'command-message': {
      const name = tagText(text, 'command-name') ?? '';
      const typed = `${name.startsWith('/') ? '' : '/'}${name} ${tagText(text, 'command-args') ?? ''}`.trim();
      return { kind: 'command', text: typed, startsTurn: opening === 'command-message' || name === '/goal' };
    }
    case 'bash-input':
      return { kind: 'shell-input', text: tagText(text, opening) ?? '' };
    case 'local-command-stdout':
    case 'local-command-stderr':
    case 'bash-stdout':
    case 'bash-stderr':
      return { kind: 'local-output', text: tagText(text, opening) || (tagText(text, 'bash-stderr') ?? '') };
    case 'local-command-caveat':
      return { kind: 'meta' };
    case 'task-notification':
      return {
        kind: 'task-notification',
        toolUseId: tagText(text, 'tool-use-id'),
        status: tagText(text, 'status'),
        text: withoutEntities(tagText(text, 'result') ?? tagText(text, 'summary') ?? ''),
      };
    default:
      return undefined;
  }
}

/** The content of a `user` or `assistant` record, from a transcript or a stream. A plain string is one text block. */
export function contentBlocks(record: JsonObject): JsonObject[] {
  return asBlocks(asObject(record.message)?.content);
}

export function asBlocks(content: unknown): JsonObject[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : asArray(content).filter(isObject);
}

export function textsOf(blocks: JsonObject[]): string[] {
  return blocks.map((block) => block.type === 'text' && block.text).filter((text) => typeof text === 'string');
}

export function timeOf(record: JsonObject): number | undefined {
  return Date.parse(asString(record.timestamp) ?? '') || undefined;
}

/** The model `<synthetic>` alone is no error: an interrupted answer is stored that way too. */
export function isApiError(record: JsonObject): boolean {
  return record.isApiErrorMessage === true;
}

/** What the CLI puts in the place of an answer that never came, so that the model sees the two sides take turns. */
export function isFiller(record: JsonObject): boolean {
  if (record.type !== 'assistant' || asObject(record.message)?.model !== SYNTHETIC) return false;
  return FILLERS.includes(textsOf(contentBlocks(record)).join(''));
}

/** The model that wrote an `assistant` record, unless the CLI made the record up. */
export function modelOf(record: JsonObject): string | undefined {
  const model = asString(asObject(record.message)?.model);
  return model === SYNTHETIC ? undefined : model;
}

/** Reads the Messages API's `usage` object. */
export function tokensOf(usage: unknown): Tokens {
  const count = (field: string): number => asNumber(asObject(usage)?.[field]) ?? 0;
  return {
    input: count('input_tokens'),
    output: count('output_tokens'),
    cacheCreation: count('cache_creation_input_tokens'),
    cacheRead: count('cache_read_input_tokens'),
  };
}

function tagText(text: string, tag: string): string | undefined {
  const start = text.indexOf(`<${tag}>`);
  const end = text.indexOf(`</${tag}>`, start);
  return start === -1 || end === -1 ? undefined : text.slice(start + tag.length + 2, end).trim();
}

/** A notification's texts are escaped, so that none can close its tag. */
function withoutEntities(text: string): string {
  return text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');
}
