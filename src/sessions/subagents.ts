import { statOf } from '../base/small-files';
import { listSubagentFiles, readSubagentMeta } from '../claude/subagent-files';
import type { Tail } from '../claude/tail';
import type { ToolCall } from '../claude/tail-notes';
import type { Subagent } from './session';
import { isMidTurn } from './state';
import type { Transcript, TranscriptEnds } from './transcripts';

export interface RunningSubagent {
  subagent: Subagent;
  /** The id of the parent's call that started it. */
  callId?: string;
  tail: Tail;
}

/** A long session leaves hundreds of ended subagents behind. Only the files written last are read. */
const MAX_CANDIDATES = 32;

/** The subagents of `parent` that are at work, and were written to after `notBefore`. */
export async function runningSubagents(
  parent: Transcript,
  notBefore: number,
  transcripts: TranscriptEnds,
): Promise<RunningSubagent[]> {
  const candidates = listSubagentFiles(parent.file)
    .map((candidate) => ({ ...candidate, writtenAt: statOf(candidate.file)?.mtimeMs ?? 0 }))
    .filter(({ writtenAt }) => writtenAt >= notBefore)
    .sort((a, b) => b.writtenAt - a.writtenAt)
    .slice(0, MAX_CANDIDATES)
    .sort((a, b) => (a.id < b.id ? -1 : 1));

  const running: RunningSubagent[] = [];
  for (const { id, file } of candidates) {
    const tail = (await transcripts.read(file, { isSubagent: true }))?.tail;
    if (!tail || !isMidTurn(tail.step)) continue;
    const { callId, type, description } = readSubagentMeta(file);
    // One that was stopped may leave no mark in its own file.
    if ((parent.tail.endedTasks.get(callId ?? '') ?? -1) >= (tail.at ?? 0)) continue;
    const subagent = {
      id,
      type: type ?? null,
      description: description ?? null,
      preview: tail.openCalls[0]?.label ?? tail.text ?? null,
      transcript: file,
    };
    running.push({ subagent, callId, tail });
  }
  return running;
}

/** The calls that a waiting session may be asking about. A subagent's prompt appears in its parent's terminal. */
export function callsThatMayAsk(own: ToolCall[], subagents: RunningSubagent[]): ToolCall[] {
  const theirs = subagents
    .toSorted((a, b) => (b.tail.at ?? 0) - (a.tail.at ?? 0))
    .flatMap(({ tail }) => tail.openCalls);
  const startsSubagent = ({ id }: ToolCall): boolean => subagents.some(({ callId }) => callId === id);
  return [...own.filter((call) => !startsSubagent(call)), ...theirs, ...own.filter(startsSubagent)];
}
