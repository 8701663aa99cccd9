import { asNumber, asObject, asString, type JsonObject } from '../base/json';
import type { ConversationEvent } from '../conversation/events';
import { assistantBlockEvent, compactionEvents, noticeEvents, toolResultEvent, toolResultEvents } from './block-events';
import {
  classifyTaggedText,
  classifyUserRecord,
  contentBlocks,
  isApiError,
  isFiller,
  joinedMessageOf,
  modelOf,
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
      return message ? userEvents(classifyUserRecord(message), message, id) : [];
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
      return [{ type: 'prompt', id, text: user.text }];
    case 'shell-input':
      return [{ type: 'prompt', id, text: `!${user.text}` }];
    case 'local-output':
      return noticeEvents(id, 'command', user.text);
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

function assistantEvents(record: JsonObject, id: string): ConversationEvent[] {
  const blocks = contentBlocks(record);
  if (isApiError(record)) return noticeEvents(id, 'error', textsOf(blocks).join('\n') || 'API error');
  const events = blocks.flatMap((block, index) => assistantBlockEvent(block, `${id}:${index}`) ?? []);
  const model = modelOf(record);
  if (!model) return events;
  const { input, cacheCreation, cacheRead } = tokensOf(asObject(record.message)?.usage);
  return [...events, { type: 'context', model, tokens: input + cacheCreation + cacheRead }];
}

function systemEvents(record: JsonObject, id: string): ConversationEvent[] {
  const content = asString(record.content) ?? '';
  switch (record.subtype) {
    case 'local_command':
      return userEvents(classifyTaggedText(content) ?? { kind: 'local-output', text: content }, record, id);
    case 'compact_boundary': {
      const { preTokens, postTokens } = asObject(record.compactMetadata) ?? {};
      return compactionEvents(id, preTokens, postTokens);
    }
    case 'api_error': {
      const error = asObject(record.error);
      const cause = asString(error?.formatted) ?? asNumber(error?.status) ?? 'no connection';
      const [attempt, most] = [asNumber(record.retryAttempt), asNumber(record.maxRetries)];
      return noticeEvents(
        id,
        'retry',
        `API error (${cause}). Retrying${attempt && most ? `, ${attempt} of ${most}` : ''}.`,
      );
    }
    case 'model_fallback':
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
