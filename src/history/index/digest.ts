import type { JsonObject } from '../../base/json';
import { withUpperDrive } from '../../base/paths';
import { type Cut, isCut } from '../../claude/cuts';
import { isProjectDirOf } from '../../claude/find-transcript';
import { factOf, placeOf, type RecordFact, type RecordPlace, responseOf, resultsOf } from '../../claude/record-facts';
import type { SkimmedAnswer } from '../../claude/skim';
import { shortText } from '../../claude/tail-notes';
import type { StoredTranscript } from '../archive/kept';
import type { Checkout } from './projects';
import { type LastResponse, Responses } from './responses';

export interface TranscriptFile extends StoredTranscript {
  unread: number;
  modifiedMs: number;
}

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
  /** If `cwd` is in a linked worktree. */
  checkout?: Checkout;
  lastResponse?: LastResponse;
}

/** Collects what the index keeps of a stretch of records. */
export class Digest {
  readonly responses: Responses;
  /** The uuids of the messages that a conversation can end on, by which a summary finds its session. */
  readonly leaves: string[] = [];
  readonly summaries: { leaf: string; text: string }[] = [];
  private lastTurn: RecordPlace | undefined;
  private lastTimestamp: string | undefined;
  private lastAnswerId: string | undefined;
  /** Whether the latest prompt or answer that was parsed is a fork's copy. A fork copies whole turns. */
  private isInCopy: boolean | undefined;

  constructor(
    readonly file: TranscriptFile,
    private readonly known: Facts = { sessionId: file.sessionId ?? undefined },
  ) {
    this.responses = new Responses(known.lastResponse, file.modifiedMs);
  }

  /** Says whether the record is a turn of the session's own conversation. */
  add(record: JsonObject, start: number): boolean {
    const { known, file } = this;
    const place = placeOf(record);
    if (file.isSubagent) {
      known.sessionId ??= place.sessionId;
      known.cwd ??= place.cwd;
    }
    const response = responseOf(record);
    if (response || place.isUser) this.isInCopy = place.isForked || place.sessionId !== known.sessionId;
    if (response) this.responses.add(response, place.timestamp, this.isInCopy === true);
    else if (place.isUser && resultsOf(record).length === 0) this.responses.close();
    return this.addFacts(record, start, place);
  }

  /** False if it has to be parsed after all. */
  addSkimmed({ id, isSubagent, timestamp, response }: SkimmedAnswer): boolean {
    if (this.isInCopy === undefined) return false;
    this.responses.add(response, timestamp, this.isInCopy);
    if (!isSubagent) this.lastAnswerId = id;
    return true;
  }

  /** Takes all but a record's tokens, and says what `add` does. */
  addFacts(record: JsonObject, start: number, place = placeOf(record)): boolean {
    if (this.file.isSubagent || place.isSubagent) return false;
    const fact = factOf(record);
    if (fact) this.addFact(fact, start);
    if (fact?.kind === 'prompt') {
      // A prompt's parent is where the turn before it ended, which may be a tool result that was passed over.
      if (this.lastTurn) for (const id of [this.lastAnswerId, place.parentId]) this.addLeaf(id);
      this.addLeaf(place.id);
    }
    if (!fact?.isTurn) return false;
    if (!place.isUser) this.lastAnswerId = place.id;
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
      for (const id of [this.lastAnswerId, this.lastTurn.id]) this.addLeaf(id);
      this.known.modifiedMs = Date.parse(this.lastTimestamp ?? '') || (this.known.modifiedMs ?? this.file.modifiedMs);
    }
    this.known.lastResponse = this.responses.last;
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
}
