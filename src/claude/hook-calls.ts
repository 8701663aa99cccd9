import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { asObject, asString, type JsonObject } from '../base/json';
import { hookOrigin } from './hook-request';
import { askedIn } from './permission';
import { RecordFeed } from './record-feed';
import { contentBlocks, timeOf } from './records';
import { readSubagentMeta } from './subagent-files';
import { PATH_FIELDS } from './tools';

/** The tool calls in a transcript that a hook's request could be for. The request does not name its own. */
export class HookCalls {
  private readonly transcript: RecordFeed;
  private hasReadBack = false;
  private readonly candidates = new Set<unknown>();
  /** When each tool call was first known to have started or ended. */
  private readonly decidedAt = new Map<unknown, number>();

  constructor(
    private readonly request: JsonObject,
    private readonly hookStartedAt: number,
  ) {
    this.transcript = new RecordFeed(hookOrigin(request).transcript ?? '');
  }

  /** How many have gone ahead or were refused. One that did so before the hook began is an earlier one. */
  async countDecided(): Promise<number> {
    await this.catchUp();
    return [...this.candidates].filter((id) => (this.decidedAt.get(id) ?? 0) >= this.hookStartedAt).length;
  }

  /** The call that shows for the request in the session's own transcript: for a subagent's, the one that started it. */
  async shownCall(): Promise<string | undefined> {
    const { fromSubagent, transcript } = hookOrigin(this.request);
    if (fromSubagent) return transcript && readSubagentMeta(transcript).callId;
    await this.catchUp();
    return asString([...this.candidates].find((id) => (this.decidedAt.get(id) ?? Infinity) >= this.hookStartedAt));
  }

  private async catchUp(): Promise<void> {
    if (!this.hasReadBack) await this.transcript.rewindWhile(isSinceLastMessage(this.hookStartedAt));
    this.hasReadBack = true;
    for (const record of await this.transcript.next()) this.note(record);
  }

  private note(record: JsonObject): void {
    const decided = record.type === 'call-started' ? [record.toolUseId] : [];
    for (const block of record.type === 'user' || record.type === 'assistant' ? contentBlocks(record) : []) {
      if (block.type === 'tool_use' && isCallOf(block, this.request)) this.candidates.add(block.id);
      if (block.type === 'tool_result') decided.push(block.tool_use_id);
    }
    for (const id of decided) if (!this.decidedAt.has(id)) this.decidedAt.set(id, timeOf(record) ?? 0);
  }
}

/** For reading backwards: true up to the start of the last assistant message that began before `time`. */
function isSinceLastMessage(time: number): (record: JsonObject) => boolean {
  let message: unknown;
  return (record) => {
    if (record.type !== 'assistant' || (timeOf(record) ?? 0) > time) return true;
    const id = asObject(record.message)?.id;
    return (message ??= id) === id;
  };
}

/** The hook gets the input with its paths made absolute and with fields filled in, such as the text of a plan. */
function isCallOf(block: JsonObject, request: JsonObject): boolean {
  const { tool, input: asked } = askedIn(request);
  const isSame = ([name, value]: [string, unknown]): boolean => {
    const other = asked[name];
    if (other === undefined || isDeepStrictEqual(value, other)) return true;
    if (!PATH_FIELDS.includes(name) || typeof value !== 'string' || typeof other !== 'string') return false;
    if (value.startsWith('~')) return path.normalize(other).endsWith(path.normalize(value.slice(1)));
    return path.resolve(hookOrigin(request).cwd ?? '', value) === other;
  };
  return block.name === tool && Object.entries(asObject(block.input) ?? {}).every(isSame);
}
