import path from 'node:path';
import { asNumber, asObject, asString, type JsonObject } from '../base/json';
import { withUpperDrive } from '../base/paths';
import { projectSlug } from '../claude/config-dir';
import { classifyTaggedText, classifyUserRecord, tokensOf, type UserRecord } from '../claude/records';
import { shortText } from '../claude/tail-notes';
import { fold } from './fold';
import { hash } from './hash';
import { passageOf } from './passage';
import { QUARTER_MS, rankOf, type Response } from './responses';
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

/** Collects what the index keeps of a stretch of records. */
export class Digest {
  /** Searchable text, folded, and for each piece the start and length of its record. */
  readonly passages: string[] = [];
  readonly places: [number, number][] = [];
  /** One Response after another. */
  readonly responses: number[] = [];
  /** The uuids of the messages that a conversation can end on, by which a summary finds its session. */
  readonly leaves: string[] = [];
  readonly summaries: { leaf: string; text: string }[] = [];
  private lastTurn: JsonObject | undefined;
  private lastTimestamp: string | undefined;
  lastResponse = { id: '', output: 0 };

  constructor(
    readonly file: TranscriptFile,
    private readonly known: Facts = { sessionId: file.sessionId ?? undefined, models: [] },
  ) {}

  /** Says whether the record is a turn of the session's own conversation. */
  add(record: JsonObject, start: number, length: number): boolean {
    if (record.type === 'assistant') this.addResponse(record);
    if (this.file.isSubagent) {
      this.known.sessionId ??= asString(record.sessionId);
      this.known.cwd ??= asString(record.cwd);
    }
    if (this.file.isSubagent || record.isSidechain === true) return false;

    const text = passageOf(record);
    if (text) {
      this.passages.push(fold(text));
      this.places.push([start, length]);
      // A prompt's parent is where the turn before it ended, which may be a tool result that was passed over.
      if (record.type === 'user' && this.lastTurn) this.addLeaf(record.parentUuid);
      this.addLeaf(record.uuid);
    }
    if (record.type === 'assistant') return this.addTurn(record);
    if (record.type === 'user') return this.addUser(classifyUserRecord(record)) && this.addTurn(record);
    this.addBookkeeping(record);
    return false;
  }

  finish(): Facts {
    if (this.lastTurn) {
      this.addLeaf(this.lastTurn.uuid);
      this.known.modifiedMs = Date.parse(this.lastTimestamp ?? '') || (this.known.modifiedMs ?? this.file.modifiedMs);
    }
    return this.known;
  }

  private addLeaf(uuid: unknown): void {
    if (typeof uuid === 'string' && uuid !== this.leaves.at(-1)) this.leaves.push(uuid);
  }

  private addUser(user: UserRecord): boolean {
    if (user.kind === 'prompt') this.known.firstPrompt ??= shortText(user.text);
    if (user.kind === 'command') this.known.firstCommand ??= shortText(user.text);
    return user.kind !== 'meta' && user.kind !== 'compact-summary';
  }

  private addTurn(record: JsonObject): true {
    const { cwd, gitBranch } = record;
    if (typeof cwd === 'string' && cwd !== this.lastTurn?.cwd) this.addCwd(cwd);
    // Outside a repository the CLI writes HEAD.
    if (typeof gitBranch === 'string' && gitBranch) this.known.branch = gitBranch === 'HEAD' ? undefined : gitBranch;
    this.lastTimestamp = asString(record.timestamp) ?? this.lastTimestamp;
    this.lastTurn = record;
    return true;
  }

  /** `cwd` moves with every `cd`, and a fork opens with another folder's records. The file's place tells the real one. */
  private addCwd(cwd: string): void {
    const isHome = (folder: string): boolean => projectSlug(folder) === path.basename(this.file.folder);
    if (!this.known.cwd || (!isHome(this.known.cwd) && isHome(cwd))) this.known.cwd = withUpperDrive(cwd) || undefined;
  }

  private addBookkeeping(record: JsonObject): void {
    switch (record.type) {
      case 'custom-title':
        this.known.customTitle = shortText(record.customTitle);
        break;
      case 'ai-title':
        this.known.generatedTitle = shortText(record.aiTitle) ?? this.known.generatedTitle;
        break;
      case 'summary': {
        const [leaf, text] = [asString(record.leafUuid), shortText(record.summary)];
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
    if (id === this.lastResponse.id && output <= this.lastResponse.output) return;
    this.lastResponse = { id, output };
    if (input + output + cacheCreation + cacheRead === 0) return;

    const { models } = this.known;
    const name = asString(message.model) ?? 'unknown';
    const model = models.includes(name) ? models.indexOf(name) : models.push(name) - 1;
    const quarter = Math.floor((Date.parse(asString(record.timestamp) ?? '') || this.file.modifiedMs) / QUARTER_MS);
    const rank = rankOf(output, record.forkedFrom !== undefined || record.sessionId !== this.known.sessionId);
    const response: Response = [hash(id), rank, quarter, model, input, output, cacheCreation, cacheRead];
    this.responses.push(...response);
  }
}
