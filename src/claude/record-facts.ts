// What history keeps of a record. It runs for every record of every transcript, so each part is read only on demand.
import path from 'node:path';
import { asArray, asNumber, asObject, asString, isObject, type JsonObject } from '../base/json';
import type { Tokens } from '../conversation/events';
import { movedToOf } from './latest-folder';
import { recordEvents } from './record-events';
import {
  classifyTaggedText,
  classifyUserRecord,
  contentBlocks,
  isApiError,
  isFiller,
  textsOf,
  tokensOf,
  type UserRecord,
} from './records';
import { shortText } from './tail-notes';
import { toolDetail } from './tools';

/** Where a record stands. */
export interface RecordPlace {
  id?: string;
  /** The record that it follows. */
  parentId?: string;
  sessionId?: string;
  cwd?: string;
  /** Null outside a repository. */
  branch?: string | null;
  timestamp?: string;
  /** Old versions wrote a subagent's records into its parent's file. */
  isSubagent: boolean;
  isUser: boolean;
  /** A fork took it over from its original. */
  isForked: boolean;
}

/** What a record adds to its session. `isTurn` is for what is part of the conversation itself. */
export type RecordFact =
  | { kind: 'prompt' | 'command'; text: string; isTurn: boolean }
  | { kind: 'custom-title' | 'generated-title'; text?: string; isTurn?: false }
  /** It belongs to the session that holds the record `leaf`. */
  | { kind: 'summary'; leaf: string; text: string; isTurn?: false }
  | { kind: 'move'; cwd: string; isTurn?: false }
  | { kind: 'cost'; usd: number; isTurn?: false }
  | { kind: 'other'; isTurn: boolean };

/** One answer of the API. Each block of it is a record of its own, which repeats this. */
export interface ApiResponse {
  id: string;
  model?: string;
  tokens: Tokens;
  /** It was written before the answer had ended. */
  isProvisional: boolean;
  /** What other models spent on advice within it. `tokens` does not hold that. */
  advice?: { model?: string; tokens: Tokens }[];
}

/** A command that was run, or a call that changes a file. */
export interface Deed {
  callId: string;
  command?: string;
  file?: string;
}

export function placeOf(record: JsonObject): RecordPlace {
  const branch = asString(record.gitBranch) || undefined;
  return {
    id: asString(record.uuid),
    parentId: asString(record.parentUuid),
    sessionId: asString(record.sessionId),
    cwd: asString(record.cwd),
    branch: branch === 'HEAD' ? null : branch,
    timestamp: asString(record.timestamp),
    isSubagent: record.isSidechain === true,
    isUser: record.type === 'user',
    isForked: record.forkedFrom !== undefined,
  };
}

export function factOf(record: JsonObject): RecordFact | undefined {
  switch (record.type) {
    case 'assistant':
      return { kind: 'other', isTurn: !isFiller(record) };
    case 'relocated': {
      const cwd = movedToOf(record);
      return cwd ? { kind: 'move', cwd } : undefined;
    }
    case 'user':
      return userFact(classifyUserRecord(record), true);
    case 'system': {
      const command = record.subtype === 'local_command' && classifyTaggedText(asString(record.content) ?? '');
      return command ? userFact(command, false) : undefined;
    }
    case 'custom-title':
      return { kind: 'custom-title', text: shortText(record.customTitle) };
    case 'ai-title':
      return { kind: 'generated-title', text: shortText(record.aiTitle) };
    case 'summary': {
      const [leaf, text] = [asString(record.leafUuid), shortText(record.summary)];
      return leaf && text ? { kind: 'summary', leaf, text } : undefined;
    }
    case 'cost-state': {
      // The CLI also writes zero when it has no price for the model.
      const usd = asNumber(record.totalCostUSD);
      return usd ? { kind: 'cost', usd } : undefined;
    }
    default:
      return undefined;
  }
}

export function responseOf(record: JsonObject): ApiResponse | undefined {
  const message = record.type === 'assistant' ? asObject(record.message) : undefined;
  if (!message?.usage) return undefined;
  const id = asString(message.id) ?? asString(record.requestId) ?? asString(record.uuid) ?? JSON.stringify(record);
  const advice = asArray(asObject(message.usage)?.iterations)
    .filter(isObject)
    .filter(({ type }) => type === 'advisor_message')
    .map((usage) => ({ model: asString(usage.model), tokens: tokensOf(usage) }));
  const isProvisional = message.stop_reason === null;
  return { id, model: asString(message.model), tokens: tokensOf(message.usage), isProvisional, advice };
}

export function deedsOf(record: JsonObject): Deed[] {
  const user = record.type === 'user' && classifyUserRecord(record);
  if (user) return user.kind === 'shell-input' ? [{ callId: '', command: user.text }] : [];
  return contentBlocks(record).flatMap((block): Deed | Deed[] => {
    if (block.type !== 'tool_use') return [];
    const [callId = '', name = '', cwd] = [block.id, block.name, record.cwd].map(asString);
    const input = asObject(block.input) ?? {};
    const { kind, files } = toolDetail(name, input);
    if (kind === 'command') return { callId, command: asString(input.command) };
    const whole = (file: string): string => (!cwd || path.win32.isAbsolute(file) ? file : path.join(cwd, file));
    return kind === 'edit' ? files.map((file) => ({ callId, file: whole(file) })) : [];
  });
}

export function resultsOf(record: JsonObject): { callId: string; hasFailed: boolean }[] {
  return contentBlocks(record)
    .filter(({ type }) => type === 'tool_result')
    .map((block) => ({ callId: asString(block.tool_use_id) ?? '', hasFailed: block.is_error === true }));
}

/** What a person or the assistant wrote in a record, which is what a search looks at. Empty for anything else. */
export function passageOf(record: JsonObject): string {
  if (record.type !== 'assistant') {
    const event = recordEvents(record, '')[0];
    return event?.type === 'prompt' ? event.text : '';
  }
  if (isApiError(record) || isFiller(record)) return '';
  return textsOf(contentBlocks(record)).join('\n');
}

function userFact(user: UserRecord, isTurn: boolean): RecordFact | undefined {
  if (user.kind === 'meta' || user.kind === 'compact-summary') return undefined;
  if (user.kind === 'prompt' || user.kind === 'command') return { kind: user.kind, text: user.text, isTurn };
  return { kind: 'other', isTurn };
}
