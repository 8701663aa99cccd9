import path from 'node:path';
import { asNumber, asObject, asString, type JsonObject } from '../base/json';
import { projectSlug } from '../claude/config-dir';
import { classifyTaggedText, classifyUserRecord, tokensOf, type UserRecord } from '../claude/records';
import { oneLine } from '../conversation/safe-text';
import { fold } from './fold';
import { passageOf } from './passage';
import { type Response, responseKey } from './responses';
import type { TranscriptFile } from './transcript-files';

/** What is known of a transcript so far. It is stored, and reading goes on from it when the file grows. */
export interface Facts {
  sessionId?: string;
  cwd?: string;
  branch?: string;
  /** Set once there is a conversation. */
  modifiedMs?: number;
  customTitle?: string;
  generatedTitle?: string;
  firstPrompt?: string;
  firstCommand?: string;
  costUsd?: number;
  models: string[];
}

/** A piece of searchable text, folded, and the place of its record in the file. */
export interface Passage {
  text: string;
  start: number;
  length: number;
}

/** Collects what the index keeps of a stretch of records. */
export class Digest {
  readonly passages: Passage[] = [];
  readonly responses: Response[] = [];
  /** The messages' uuids, by which a summary finds its session. */
  readonly uuids: string[] = [];
  readonly summaries: { leaf: string; text: string }[] = [];
  private lastCwd: string | undefined;
  private lastMessageId: string | undefined;
  private lastTimestamp: string | undefined;

  constructor(
    private readonly file: TranscriptFile,
    private readonly known: Facts,
  ) {}

  get facts(): Facts {
    if (this.lastTimestamp === undefined) return this.known;
    const modifiedMs = Date.parse(this.lastTimestamp) || (this.known.modifiedMs ?? this.file.modifiedMs);
    return { ...this.known, modifiedMs };
  }

  /** Says whether the record is a turn of the session's own conversation. */
  add(record: JsonObject, start: number, length: number): boolean {
    if (record.type === 'assistant') this.addResponse(record);
    if (this.file.isSubagent) {
      this.known.sessionId ??= asString(record.sessionId);
      this.known.cwd ??= asString(record.cwd);
    }
    if (this.file.isSubagent || record.isSidechain === true) return false;

    const text = passageOf(record);
    if (text) this.passages.push({ text: fold(text), start, length });
    if (record.type === 'assistant') return this.addTurn(record);
    if (record.type === 'user') return this.addUser(classifyUserRecord(record)) && this.addTurn(record);
    this.addBookkeeping(record);
    return false;
  }

  private addUser(user: UserRecord): boolean {
    if (user.kind === 'prompt') this.known.firstPrompt ??= asTitle(user.text);
    if (user.kind === 'command') this.known.firstCommand ??= asTitle(user.text);
    return user.kind !== 'meta' && user.kind !== 'compact-summary';
  }

  private addTurn({ cwd, gitBranch, timestamp, uuid, parentUuid }: JsonObject): true {
    if (typeof cwd === 'string' && cwd !== this.lastCwd) this.addCwd((this.lastCwd = cwd));
    // Outside a repository the CLI writes HEAD.
    if (typeof gitBranch === 'string' && gitBranch) this.known.branch = gitBranch === 'HEAD' ? undefined : gitBranch;
    this.lastTimestamp = asString(timestamp) ?? this.lastTimestamp ?? '';
    // The parent is how the tool results that were passed over get into the list.
    const isFirst = this.uuids.length === 0 && this.known.modifiedMs === undefined;
    if (!isFirst && typeof parentUuid === 'string' && parentUuid !== this.uuids.at(-1)) this.uuids.push(parentUuid);
    if (typeof uuid === 'string') this.uuids.push(uuid);
    return true;
  }

  /** `cwd` moves with every `cd`, and a fork opens with another folder's records. The file's place tells the real one. */
  private addCwd(cwd: string): void {
    const isHome = (folder: string): boolean => projectSlug(folder) === path.basename(this.file.folder);
    if (!this.known.cwd || (!isHome(this.known.cwd) && isHome(cwd))) this.known.cwd = cwd || undefined;
  }

  private addBookkeeping(record: JsonObject): void {
    switch (record.type) {
      case 'custom-title':
        this.known.customTitle = asTitle(record.customTitle);
        break;
      case 'ai-title':
        this.known.generatedTitle = asTitle(record.aiTitle) ?? this.known.generatedTitle;
        break;
      case 'summary': {
        const [leaf, text] = [asString(record.leafUuid), asTitle(record.summary)];
        if (leaf && text) this.summaries.push({ leaf, text });
        break;
      }
      case 'system': {
        const command = record.subtype === 'local_command' && classifyTaggedText(asString(record.content) ?? '');
        if (command) this.addUser(command);
        break;
      }
      case 'cost-state':
        // The CLI also writes zero when it has no price for the model.
        this.known.costUsd = asNumber(record.totalCostUSD) || this.known.costUsd;
        break;
    }
  }

  private addResponse(record: JsonObject): void {
    const message = asObject(record.message);
    if (!message?.usage) return;
    const id = asString(message.id) ?? asString(record.requestId) ?? asString(record.uuid) ?? JSON.stringify(record);
    const { input, output, cacheCreation, cacheRead } = tokensOf(message.usage);
    // A message is one record for each block. Other repeats are left for the tally, which sees all files.
    if (id === this.lastMessageId && output <= (this.responses.at(-1)?.output ?? 0)) return;
    this.lastMessageId = id;

    const { models } = this.known;
    const name = asString(message.model) ?? 'unknown';
    const model = models.includes(name) ? models.indexOf(name) : models.push(name) - 1;
    const timeMs = Date.parse(asString(record.timestamp) ?? '') || this.file.modifiedMs;
    const isCopy = record.forkedFrom !== undefined || record.sessionId !== this.known.sessionId;
    this.responses.push({ key: responseKey(id), timeMs, model, isCopy, input, output, cacheCreation, cacheRead });
  }
}

function asTitle(value: unknown): string | undefined {
  return oneLine(asString(value) ?? '') || undefined;
}
