import { asNumber, asObject, asString, type JsonObject } from '../base/json';
import type { ConversationEvent, EventOf, NoticeKind } from '../conversation/events';
import { formatCount, formatDuration } from '../conversation/labels';
import { plainText, truncate } from '../conversation/safe-text';
import { answersIn, denialIn } from './decisions';
import { asBlocks, contentBlocks, modelOf, tokensOf } from './records';
import { replacedIn } from './replaced-file';
import { reportIn } from './subagent-report';
import { readToolOutput, toolDetail } from './tools';

/** A tool can print megabytes. What is shown is cut here, before it is sent anywhere; the transcript has the rest. */
const MAX_OUTPUT_LENGTH = 20_000;

const RETRY_CAUSES = new Map<unknown, string>([
  [401, 'The API refused the key or the login'],
  [429, 'The API is limiting the rate of requests'],
  [529, 'The API is overloaded'],
]);

/** One content block of an assistant message as an event. `id` names a text block; a tool call has its own. */
export function assistantBlockEvent(block: JsonObject, id: string): ConversationEvent | undefined {
  switch (block.type) {
    case 'text':
    case 'thinking': {
      const text = asString(block[block.type]);
      return text ? { type: block.type, id, text } : undefined;
    }
    case 'tool_use':
      return toolCallEvent(block, id);
    default:
      return undefined;
  }
}

export function toolCallEvent(block: JsonObject, fallbackId: string): EventOf<'tool-call'> {
  const name = asString(block.name) ?? 'Tool';
  const input = asObject(block.input) ?? {};
  return { type: 'tool-call', id: asString(block.id) ?? fallbackId, name, input, detail: toolDetail(name, input) };
}

/** The tool results in a `user` record, from a transcript or a stream. */
export function toolResultEvents(record: JsonObject): ConversationEvent[] {
  const details = asObject(record.toolUseResult ?? record.tool_use_result);
  const background = details?.isAsync === true;
  const subagentId = asString(details?.agentId);
  const replaced = details && replacedIn(details);
  const answers = details && answersIn(details);
  return contentBlocks(record).flatMap((block): ConversationEvent[] => {
    const id = asString(block.tool_use_id);
    if (block.type !== 'tool_result' || !id) return [];
    // A background subagent's first result only tells the model how to wait for it.
    if (background) return [{ type: 'tool-result', id, output: '', isError: false, background }];
    const parts = asBlocks(block.content).map((part) => asString(part.text) ?? `[${asString(part.type) ?? 'data'}]`);
    const text = parts.join('\n');
    // A subagent's own calls come without details, also one that starts a further subagent.
    const result = toolResultEvent(id, subagentId || !details ? reportIn(text) : text, block.is_error === true);
    const denial = result.isError ? denialIn(record, result.output) : undefined;
    const more = { ...(subagentId && { subagentId }), ...(replaced && { replaced }), ...(answers && { answers }) };
    return [{ ...result, ...more, ...(denial !== undefined && { denial }) }];
  });
}

export function toolResultEvent(id: string, text: string, isError: boolean): EventOf<'tool-result'> {
  return { type: 'tool-result', id, ...readToolOutput(truncate(text, MAX_OUTPUT_LENGTH)), isError };
}

/** None if the text is blank. */
export function noticeEvents(id: string, kind: NoticeKind, text: string): ConversationEvent[] {
  const shown = plainText(truncate(text, MAX_OUTPUT_LENGTH)).trim();
  return shown ? [{ type: 'notice', id, kind, text: shown }] : [];
}

/** What a command has printed. That of `/compact` only repeats the notice of its outcome. */
export function commandOutputEvents(id: string, text: string): ConversationEvent[] {
  return text === 'Compacted' ? [] : noticeEvents(id, 'command', text);
}

export function compactionEvents(id: string, tokensBefore: unknown, tokensAfter: unknown): ConversationEvent[] {
  const before = asNumber(tokensBefore);
  const text = `Conversation compacted${before ? ` from ${formatCount(before)} tokens` : ''}`;
  return [...noticeEvents(id, 'compaction', text), { type: 'context', tokens: asNumber(tokensAfter) }];
}

/** The model that wrote an `assistant` record, and how full its context was. */
export function contextEvents(record: JsonObject): ConversationEvent[] {
  const model = modelOf(record);
  const { input, cacheCreation, cacheRead } = tokensOf(asObject(record.message)?.usage);
  return model ? [{ type: 'context', model, tokens: input + cacheCreation + cacheRead }] : [];
}

/** A stream and a transcript tell of a retry in different fields, and both come to these words. */
export function retryText(retry: Record<'status' | 'error' | 'attempt' | 'most' | 'delayMs', unknown>): string {
  // An overload in the middle of a response has no status.
  const status = asNumber(retry.status) ?? (/overloaded/i.test(asString(retry.error) ?? '') ? 529 : undefined);
  const cause = RETRY_CAUSES.get(status) ?? (status ? `The API failed (${status})` : 'The API cannot be reached');
  const delayMs = asNumber(retry.delayMs);
  const delay = delayMs === undefined ? '' : ` in ${formatDuration(delayMs)}`;
  return `${cause}. Retry ${asNumber(retry.attempt) ?? 1} of ${asNumber(retry.most) ?? 1}${delay}.`;
}
