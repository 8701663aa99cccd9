import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { HookCall } from '../../api/terminal';
import { asObject, asString, type JsonObject } from '../../base/json';
import { contentBlocks } from '../../claude/records';
import { readRegistryEntry, type RegistryEntry } from '../../claude/registry';
import { isRunning } from '../../sessions/is-running';
import { RecordFeed } from './record-feed';

/** A dialog that has not appeared by then is one that Claude Code holds back until the hook has ended. */
const APPEAR_MS = 3000;
/** A new dialog takes no keys for this long, so one that appears sooner after the hook is not yet the next one. */
const DEAF_MS = 700;
const PATH_FIELDS = ['file_path', 'notebook_path', 'path'];

export type PromptState = 'coming' | 'shown' | 'answered' | 'gone';

/**
 * Follows the dialog that belongs to a hook's request. Claude Code tells the hook neither the tool call's id nor that
 * the user said yes, so this reads both off the registry and the transcript. In doubt the dialog counts as answered:
 * it is then still there in the terminal.
 */
export class PromptWatch {
  private readonly createdAt = performance.now();
  private readonly transcript: RecordFeed;
  private hasReadBack = false;
  private lastWaiting: RegistryEntry | undefined;
  /** The ids of the tool calls that the request could be for. */
  private readonly candidates = new Set<unknown>();
  /** When each tool call was first known to have started or ended. */
  private readonly decidedAt = new Map<unknown, number>();
  private twins = 0;

  constructor(private readonly call: HookCall) {
    this.transcript = new RecordFeed(asString(call.request.transcript_path) ?? '');
  }

  /** An identical, parallel request was answered through its own hook, so the next call to go ahead is that one. */
  expectTwin(): void {
    this.twins++;
  }

  async look(): Promise<PromptState> {
    const { configDir, pid, request, startedAt } = this.call;
    const entry = await readRegistryEntry(configDir, pid);
    if (!entry || entry.sessionId !== request.session_id || !isRunning(pid)) return 'gone';
    // Parallel calls share one `waiting`, so only the transcript tells that one of them was answered.
    if ((await this.countDecidedCalls()) > this.twins) return 'answered';

    const changedAt = entry.statusUpdatedAt ?? 0;
    const last = this.lastWaiting;
    if (entry.status === 'waiting') {
      this.lastWaiting = entry;
      const isNew = last && last.waitingFor === entry.waitingFor && last.statusUpdatedAt !== entry.statusUpdatedAt;
      return isNew && changedAt > startedAt + DEAF_MS ? 'answered' : 'shown';
    }
    if (changedAt > startedAt) return 'answered';
    return performance.now() - this.createdAt > APPEAR_MS ? 'gone' : 'coming';
  }

  /** A call that went ahead before the hook began is an earlier one with the same input. */
  private async countDecidedCalls(): Promise<number> {
    if (!this.hasReadBack) await this.transcript.rewindWhile(isSinceLastMessage(this.call.startedAt));
    this.hasReadBack = true;
    for (const record of await this.transcript.next()) this.note(record);
    return [...this.candidates].filter((id) => (this.decidedAt.get(id) ?? 0) >= this.call.startedAt).length;
  }

  private note(record: JsonObject): void {
    const decided = record.type === 'call-started' ? [record.toolUseId] : [];
    for (const block of record.type === 'user' || record.type === 'assistant' ? contentBlocks(record) : []) {
      if (block.type === 'tool_use' && isCallOf(block, this.call.request)) this.candidates.add(block.id);
      if (block.type === 'tool_result') decided.push(block.tool_use_id);
    }
    for (const id of decided) if (!this.decidedAt.has(id)) this.decidedAt.set(id, timeOf(record));
  }
}

/** For reading backwards: true up to the start of the last assistant message that began before `time`. */
function isSinceLastMessage(time: number): (record: JsonObject) => boolean {
  let message: unknown;
  return (record) => {
    if (record.type !== 'assistant' || timeOf(record) > time) return true;
    const id = asObject(record.message)?.id;
    return (message ??= id) === id;
  };
}

/** The hook gets the input with its paths made absolute and with fields filled in, such as the text of a plan. */
function isCallOf(block: JsonObject, { tool_name, tool_input, cwd }: JsonObject): boolean {
  const asked = asObject(tool_input) ?? {};
  const isSame = ([name, value]: [string, unknown]): boolean => {
    const other = asked[name];
    if (other === undefined || isDeepStrictEqual(value, other)) return true;
    if (!PATH_FIELDS.includes(name) || typeof value !== 'string' || typeof other !== 'string') return false;
    if (value.startsWith('~')) return path.normalize(other).endsWith(path.normalize(value.slice(1)));
    return path.resolve(asString(cwd) ?? '', value) === other;
  };
  return block.name === tool_name && Object.entries(asObject(block.input) ?? {}).every(isSame);
}

function timeOf(record: JsonObject): number {
  return Date.parse(asString(record.timestamp) ?? '') || 0;
}
