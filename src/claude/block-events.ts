import { asNumber, asObject, asString, type JsonObject } from '../base/json';
import type { ConversationEvent, EventOf, NoticeKind } from '../conversation/events';
import { formatCount } from '../conversation/labels';
import { plainText, truncate } from '../conversation/safe-text';
import { asBlocks, contentBlocks } from './records';
import { replacedIn } from './replaced-file';
import { readToolOutput, toolDetail } from './tools';

/** A tool can print megabytes. What is shown is cut here, before it is sent anywhere; the transcript has the rest. */
const MAX_OUTPUT_LENGTH = 20_000;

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
  return contentBlocks(record).flatMap((block): ConversationEvent[] => {
    const id = asString(block.tool_use_id);
    if (block.type !== 'tool_result' || !id) return [];
    // A background subagent's first result only tells the model how to wait for it.
    if (background) return [{ type: 'tool-result', id, output: '', isError: false, background }];
    const parts = asBlocks(block.content).map((part) => asString(part.text) ?? `[${asString(part.type) ?? 'data'}]`);
    const result = toolResultEvent(id, parts.join('\n'), block.is_error === true);
    return [{ ...result, ...(subagentId && { subagentId }), ...(replaced && { replaced }) }];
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

export function compactionEvents(id: string, tokensBefore: unknown, tokensAfter: unknown): ConversationEvent[] {
  const before = asNumber(tokensBefore);
  const text = `Conversation compacted${before ? ` from ${formatCount(before)} tokens` : ''}`;
  return [...noticeEvents(id, 'compaction', text), { type: 'context', tokens: asNumber(tokensAfter) }];
}
