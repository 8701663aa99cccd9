import type { JsonObject } from '../base/json';
import { withUpperDrive } from '../base/paths';
import { type Cut, isCut } from '../claude/cuts';
import { isProjectDirOf } from '../claude/find-transcript';
import {
  type ApiResponse,
  factOf,
  passageOf,
  placeOf,
  type RecordFact,
  type RecordPlace,
  responseOf,
} from '../claude/record-facts';
import { shortText } from '../claude/tail-notes';
import { fold } from './fold';
import { hash } from './hash';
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
  /** Where those two stand in the file. */
  firstPromptAt?: number;
  firstCommandAt?: number;
  /** What rewinds have dropped, in the order of writing. Its text stays in the index, and its tokens count. */
  cuts?: Cut[];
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
  private lastTurn: RecordPlace | undefined;
  private lastTimestamp: string | undefined;
  lastResponse = { id: '', output: 0 };

  constructor(
    readonly file: TranscriptFile,
    private readonly known: Facts = { sessionId: file.sessionId ?? undefined, models: [] },
  ) {}

  /** Says whether the record is a turn of the session's own conversation. */
  add(record: JsonObject, start: number, length: number): boolean {
    const place = placeOf(record);
    const response = responseOf(record);
    if (response) this.addResponse(response, place);
    if (this.file.isSubagent) {
      this.known.sessionId ??= place.sessionId;
      this.known.cwd ??= place.cwd;
    }
    if (this.file.isSubagent || place.isSubagent) return false;

    const text = passageOf(record);
    if (text) {
      this.passages.push(fold(text));
      this.places.push([start, length]);
      // A prompt's parent is where the turn before it ended, which may be a tool result that was passed over.
      if (place.isUser && this.lastTurn) this.addLeaf(place.parentId);
      this.addLeaf(place.id);
    }
    const fact = factOf(record);
    if (fact) this.addFact(fact, start);
    if (!fact?.isTurn) return false;
    this.addTurn(place);
    return true;
  }

  addCut(cut: Cut): void {
    const { known } = this;
    (known.cuts ??= []).push(cut);
    if (isCut([cut], known.firstPromptAt ?? -1)) known.firstPrompt = undefined;
    if (isCut([cut], known.firstCommandAt ?? -1)) known.firstCommand = undefined;
  }

  finish(): Facts {
    if (this.lastTurn) {
      this.addLeaf(this.lastTurn.id);
      this.known.modifiedMs = Date.parse(this.lastTimestamp ?? '') || (this.known.modifiedMs ?? this.file.modifiedMs);
    }
    return this.known;
  }

  private addLeaf(id: string | undefined): void {
    if (id !== undefined && id !== this.leaves.at(-1)) this.leaves.push(id);
  }

  private addTurn(place: RecordPlace): void {
    const { cwd, branch, timestamp } = place;
    if (cwd !== undefined && cwd !== this.lastTurn?.cwd) this.addCwd(cwd);
    if (branch !== undefined) this.known.branch = branch ?? undefined;
    this.lastTimestamp = timestamp ?? this.lastTimestamp;
    this.lastTurn = place;
  }

  /** `cwd` moves with every `cd`, and a fork opens with another folder's records. The file's place tells the real one. */
  private addCwd(cwd: string): void {
    const { known } = this;
    if (!known.cwd || (!this.isHome(known.cwd) && this.isHome(cwd))) known.cwd = withUpperDrive(cwd) || undefined;
  }

  private isHome(cwd: string | undefined): boolean {
    return cwd !== undefined && isProjectDirOf(this.file.folder, cwd);
  }

  private addFact(fact: RecordFact, offset: number): void {
    const { known } = this;
    switch (fact.kind) {
      case 'prompt':
        if (!known.firstPrompt) [known.firstPrompt, known.firstPromptAt] = [shortText(fact.text), offset];
        break;
      case 'command':
        if (!known.firstCommand) [known.firstCommand, known.firstCommandAt] = [shortText(fact.text), offset];
        break;
      case 'move':
        if (this.isHome(fact.cwd) || !this.isHome(known.cwd)) known.cwd = withUpperDrive(fact.cwd);
        break;
      case 'custom-title':
        known.customTitle = fact.text;
        break;
      case 'generated-title':
        known.generatedTitle = fact.text ?? known.generatedTitle;
        break;
      case 'summary':
        this.summaries.push(fact);
        break;
      case 'cost':
        known.costUsd = fact.usd;
        break;
      case 'other':
        break;
    }
  }

  private addResponse({ id, model: name = 'unknown', tokens }: ApiResponse, place: RecordPlace): void {
    const { input, output, cacheCreation, cacheRead } = tokens;
    // A message is one record for each block. Other repeats are left for the tally, which sees all files.
    if (id === this.lastResponse.id && output <= this.lastResponse.output) return;
    this.lastResponse = { id, output };
    if (input + output + cacheCreation + cacheRead === 0) return;

    const { models } = this.known;
    const model = models.includes(name) ? models.indexOf(name) : models.push(name) - 1;
    const quarter = Math.floor((Date.parse(place.timestamp ?? '') || this.file.modifiedMs) / QUARTER_MS);
    const rank = rankOf(output, place.isForked || place.sessionId !== this.known.sessionId);
    const response: Response = [hash(id), rank, quarter, model, input, output, cacheCreation, cacheRead];
    this.responses.push(...response);
  }
}
