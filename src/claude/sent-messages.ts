import { open } from 'node:fs/promises';
import path from 'node:path';
import { asString, type JsonObject, parseObject } from '../base/json';
import { readLinesBackward } from '../base/lines';
import { Branch } from './branch';
import { recordEvents } from './record-events';
import { classifyUserRecord, joinedMessageOf, startsTurn } from './records';

/** A person's message in a transcript, and what followed it up to the next one. */
export interface SentMessage {
  id: string;
  text: string;
  /** The saved files that came with it. */
  attachments: string[];
  at: string;
  /** `command`: the CLI answered it by itself. */
  role: 'opens-turn' | 'joins-turn' | 'command';
  /** The files that the model's own edit calls named. */
  edits: string[];
  isCompacted: boolean;
  /** When the last of all that was recorded. */
  endedAt: string;
}

type Sequel = Pick<SentMessage, 'edits' | 'isCompacted' | 'endedAt'>;

/** The messages of the conversation as it stands, last to first. */
export async function* messagesBackward(transcript: string): AsyncGenerator<SentMessage> {
  const file = await open(transcript);
  try {
    const branch = new Branch(file);
    let sequel: Sequel = { edits: [], isCompacted: false, endedAt: '' };
    for await (const line of readLinesBackward(file, { end: (await file.stat()).size })) {
      const record = (await branch.holds(line)) && parseObject(line.bytes.toString());
      if (!record || record.isSidechain === true) continue;
      for (const event of recordEvents(record, asString(record.uuid) ?? '')) {
        const at = ('at' in event && event.at) || '';
        sequel.endedAt ||= at;
        if (event.type === 'notice' && event.kind === 'compaction') sequel.isCompacted = true;
        if (event.type === 'tool-call' && event.detail.kind === 'edit' && !event.detail.isPlanDraft) {
          sequel.edits.push(...event.detail.files.map((edited) => path.resolve(asString(record.cwd) ?? '', edited)));
        }
        if (event.type !== 'prompt') continue;
        const attachments = event.attachments?.filter((each) => path.isAbsolute(each)) ?? [];
        yield { id: event.id, text: event.text, attachments, at, role: roleOf(record), ...sequel };
        sequel = { edits: [], isCompacted: false, endedAt: '' };
      }
    }
  } finally {
    await file.close();
  }
}

function roleOf(record: JsonObject): SentMessage['role'] {
  if (joinedMessageOf(record)) return 'joins-turn';
  return record.type === 'user' && startsTurn(classifyUserRecord(record)) ? 'opens-turn' : 'command';
}
