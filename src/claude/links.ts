// How a transcript's records hang together. Each names the one that it follows, which is usually the line before.
import { asObject, asString, type JsonObject } from '../base/json';
import { classifyUserRecord, contentBlocks, isFiller, joinedMessageOf, startsTurn, textsOf } from './records';

export interface Link {
  /** Missing in the note of a rewind, which nothing follows. */
  id?: string;
  /** Null at the start of a conversation, and missing where the record does not say. */
  parentId?: string | null;
  /**
   * - `prompt` starts a turn. A rewind always goes back to before one.
   * - `command` is anything else that the user can do next: a local command, a compaction, the rewind itself.
   * - `work` is the model's or a tool's. It branches with every parallel call, which drops nothing.
   * - `aside` is what the CLI puts between the others.
   */
  role: 'prompt' | 'command' | 'work' | 'aside';
  /** It says that no turn came before it. A null parent alone may be a broken chain. */
  isFirst: boolean;
}

/** Undefined for bookkeeping, and for a subagent's records, which are never rewound. */
export function linkOf(record: JsonObject): Link | undefined {
  if (record.type === 'last-prompt' && record.rewound === true) {
    return { parentId: idOf(record.leafUuid), role: 'command', isFirst: true };
  }
  const id = asString(record.uuid);
  if (!id || record.isSidechain === true) return undefined;
  if (record.type === 'system' && record.subtype === 'compact_boundary')
    return { id, parentId: compactedEndOf(record), role: 'command', isFirst: false };
  const isFirst = record.type === 'user' && asObject(record.turnPosition)?.turnIndex === 1;
  return { id, parentId: idOf(record.parentUuid), role: roleOf(record), isFirst };
}

/** Old CLIs wrote the caveat once, and hung every later local command on it, however much was said in between. */
export function isCaveat(record: JsonObject): boolean {
  return record.isMeta === true && /^(Caveat: |<local-command-caveat>)/.test(textsOf(contentBlocks(record))[0] ?? '');
}

function idOf(value: unknown): string | null | undefined {
  return value === null ? null : asString(value);
}

/** A summary of a part of the conversation points to the middle of it, and drops nothing. */
function compactedEndOf(boundary: JsonObject): string | undefined {
  const { messagesSummarized, preservedSegment } = asObject(boundary.compactMetadata) ?? {};
  if (messagesSummarized !== undefined) return undefined;
  return asString(asObject(preservedSegment)?.tailUuid) ?? asString(boundary.logicalParentUuid);
}

function roleOf(record: JsonObject): Link['role'] {
  switch (record.type) {
    case 'user': {
      const user = classifyUserRecord(record);
      if (startsTurn(user) || user.kind === 'shell-input') return 'prompt';
      return user.kind === 'command' ? 'command' : user.kind === 'tool-result' ? 'work' : 'aside';
    }
    case 'attachment': {
      const message = joinedMessageOf(record);
      return message && classifyUserRecord(message).kind === 'prompt' ? 'prompt' : 'aside';
    }
    case 'system':
      return record.subtype === 'local_command' ? 'command' : 'aside';
    default:
      return isFiller(record) ? 'aside' : 'work';
  }
}
