import { asNumber, asObject, asString, type JsonObject } from '../base/json';
import type { ConversationEvent } from '../conversation/events';
import {
  assistantBlockEvent,
  commandOutputEvents,
  compactionEvents,
  contextEvents,
  noticeEvents,
  retryText,
  toolResultEvent,
  toolResultEvents,
} from './block-events';
import { modelSetIn } from './models';
import {
  classifyTaggedText,
  classifyUserRecord,
  contentBlocks,
  isApiError,
  isFiller,
  joinedMessageOf,
  textsOf,
  tokensOf,
  type UserRecord,
} from './records';
import { splitAttachments } from './user-content';

/** What one transcript record shows. Bookkeeping and unknown records show nothing. `id` names the record. */
export function recordEvents(record: JsonObject, id: string): ConversationEvent[] {
  const at = asString(record.timestamp);
  return untimedEvents(record, id).map((event) => (at && 'id' in event ? { ...event, at } : event));
}

/** The CLI records a `/compact` only after its outcome. This puts the two back in order. */
export function withCommandsFirst(events: ConversationEvent[]): ConversationEvent[] {
  const ordered = [...events];
  for (const [index, event] of events.entries()) {
    if (event.type !== 'prompt' || !/^\/compact\b/.test(event.text)) continue;
    const before = events.findLastIndex((each, position) => position < index && each.type !== 'context');
    const outcome = events[before];
    const isItsOwn =
      outcome?.type === 'notice' && outcome.kind === 'compaction' && (outcome.at ?? '') >= (event.at ?? '');
    if (isItsOwn) ordered.splice(before, 0, ...ordered.splice(index, 1));
  }
  return ordered;
}

function untimedEvents(record: JsonObject, id: string): ConversationEvent[] {
  switch (record.type) {
    case 'user':
      return userEvents(classifyUserRecord(record), record, id);
    case 'assistant':
      return isFiller(record) ? [] : assistantEvents(record, id);
    case 'system':
      return systemEvents(record, id);
    case 'attachment': {
      const message = joinedMessageOf(record);
      return message ? userEvents(classifyUserRecord(message), message, asString(message.uuid) ?? id) : [];
    }
    default:
      return [];
  }
}

function userEvents(user: UserRecord, record: JsonObject, id: string): ConversationEvent[] {
  switch (user.kind) {
    case 'prompt': {
      const { text, attachments: files } = splitAttachments(user.text);
      const blocks = contentBlocks(record).flatMap(({ type }) =>
        type === 'image' ? ['Image'] : type === 'document' ? ['Document'] : [],
      );
      const attachments = files.length > 0 ? files : blocks;
      return [{ type: 'prompt', id, text, ...(attachments.length > 0 && { attachments }) }];
    }
    case 'command':
      // A model that was switched some other way is recorded as a command too.
      return record.noCommandRan === true ? [] : [{ type: 'prompt', id, text: user.text }];
    case 'shell-input':
      return [{ type: 'prompt', id, text: `!${user.text}` }];
    case 'local-output':
      return outputEvents(user.text, record, id);
    case 'task-notification':
      if (!user.toolUseId) return noticeEvents(id, 'info', user.text);
      return [toolResultEvent(user.toolUseId, user.text, user.status === 'failed')];
    case 'letters':
      return user.letters.flatMap(({ sender, text }, index) =>
        noticeEvents(`${id}:${index}`, 'info', `Message from ${sender ?? 'another session'}: ${text}`),
      );
    case 'continuation':
      return noticeEvents(id, 'info', 'Continued automatically');
    case 'tool-result':
      return toolResultEvents(record);
    case 'interrupt':
      return noticeEvents(id, 'interrupt', 'Interrupted');
    case 'compact-summary':
    case 'meta':
      return [];
  }
}

function outputEvents(text: string, record: JsonObject, id: string): ConversationEvent[] {
  // Without a terminal, the CLI answers a command in Markdown, and streams that as the assistant's words.
  const isAnswer = record.type === 'system' && asString(record.entrypoint)?.startsWith('sdk') && text !== '';
  const shown: ConversationEvent[] = isAnswer
    ? [{ type: 'text', id, text, isCommandOutput: true }]
    : commandOutputEvents(id, text);
  const model = modelSetIn(text);
  return model ? [...shown, { type: 'context', model }] : shown;
}

function assistantEvents(record: JsonObject, id: string): ConversationEvent[] {
  const blocks = contentBlocks(record);
  if (isApiError(record)) return noticeEvents(id, 'error', textsOf(blocks).join('\n') || 'API error');
  const events = blocks.flatMap((block, index) => assistantBlockEvent(block, `${id}:${index}`) ?? []);
  return [...events, ...contextEvents(record)];
}

function systemEvents(record: JsonObject, id: string): ConversationEvent[] {
  const content = asString(record.content) ?? '';
  switch (record.subtype) {
    case 'local_command': {
      const tagged = classifyTaggedText(content);
      // A command that the CLI has refused stands as it was typed.
      const typedId = tagged ? undefined : asString(record.submitUuid);
      if (typedId) return [{ type: 'prompt', id: typedId, text: content }];
      return userEvents(tagged ?? { kind: 'local-output', text: content }, record, id);
    }
    case 'compact_boundary': {
      const { preTokens, postTokens } = asObject(record.compactMetadata) ?? {};
      return compactionEvents(id, preTokens, postTokens);
    }
    case 'api_error': {
      const { status, formatted: error } = asObject(record.error) ?? {};
      const { retryAttempt: attempt, maxRetries: most, retryInMs: delayMs } = record;
      return noticeEvents(id, 'retry', retryText({ status, error, attempt, most, delayMs }));
    }
    case 'model_fallback':
    case 'model_refusal_fallback':
    case 'informational':
      return noticeEvents(id, 'info', content);
    case 'turn_duration': {
      const durationMs = asNumber(record.durationMs) ?? null;
      const run = { runId: id, error: null, tokens: tokensOf(undefined), costUsd: null, durationMs };
      return [{ type: 'run-end', run: { ...run, status: 'completed' } }];
    }
    default:
      return [];
  }
}
