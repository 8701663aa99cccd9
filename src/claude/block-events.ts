import { asObject, asString, type JsonObject } from '../base/json';
import type { ConversationEvent } from '../conversation/events';
import { truncate } from '../conversation/safe-text';
import { asBlocks, contentBlocks } from './records';

/** A tool can print megabytes. What is shown is cut here, before it is sent anywhere; the transcript has the rest. */
export const MAX_OUTPUT_LENGTH = 20_000;

/** One content block of an assistant message as an event. `id` names a text block; a tool call has its own. */
export function assistantBlockEvent(block: JsonObject, id: string): ConversationEvent | undefined {
  switch (block.type) {
    case 'text':
    case 'thinking': {
      const text = asString(block[block.type]);
      return text ? { type: block.type, id, text } : undefined;
    }
    case 'tool_use':
      return {
        type: 'tool-call',
        id: asString(block.id) ?? id,
        name: asString(block.name) ?? 'Tool',
        input: asObject(block.input) ?? {},
      };
    default:
      return undefined;
  }
}

/** The tool results in a `user` record, from a transcript or a stream. */
export function toolResultEvents(record: JsonObject): ConversationEvent[] {
  const details = asObject(record.toolUseResult ?? record.tool_use_result);
  const background = details?.isAsync === true;
  const subagentId = asString(details?.agentId);
  return contentBlocks(record).flatMap((block): ConversationEvent[] => {
    const id = asString(block.tool_use_id);
    if (block.type !== 'tool_result' || !id) return [];
    // A background subagent's first result only tells the model how to wait for it.
    if (background) return [{ type: 'tool-result', id, output: '', isError: false, background }];
    const parts = asBlocks(block.content).map((part) => asString(part.text) ?? `[${asString(part.type) ?? 'data'}]`);
    const output = truncate(parts.join('\n'), MAX_OUTPUT_LENGTH);
    return [{ type: 'tool-result', id, output, isError: block.is_error === true, ...(subagentId && { subagentId }) }];
  });
}
