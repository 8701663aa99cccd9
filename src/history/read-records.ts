import { type JsonObject, parseObject } from '../base/json';
import { readBytes, type ScannedLine, scanLines } from '../base/lines';
import type { Digest } from './digest';

/** A transcript is read and stored this much at a time, which bounds both memory and how long the index is locked. */
const SLICE_BYTES = 8 * 1024 * 1024;
/** A shorter line is parsed in less time than it takes to find out whether it has to be. */
const SHORT_LINE_BYTES = 1200;
const HEAD_BYTES = 1024;

/**
 * Most bytes are tool output and bookkeeping, which a line's start gives away. The pattern only walks top-level fields,
 * so nothing inside a message can fool it. A line in any other layout is parsed, with the same result.
 */
const PLAIN_FIELDS = String.raw`^\{(?:"\w+":(?:"[^"\\]*(?:\\.[^"\\]*)*"|\w+),)*?`;
const TOOL_RESULT = String.raw`"message":\{"role":"user","content":\[\{(?:"tool_use_id":"[^"]*",)?"type":"tool_result"`;
const BOOKKEEPING = String.raw`"type":"(?:progress|file-history-snapshot|queue-operation|api-request[a-z-]*)"`;
const ATTACHMENT = String.raw`"attachment":\{"type":"(?!queued_command)`;
const NOT_NEEDED = new RegExp(`${PLAIN_FIELDS}(?:(${TOOL_RESULT})|${BOOKKEEPING}|${ATTACHMENT})`);

let buffer: Buffer | undefined;

/** Feeds `digest` the next slice of a transcript. Returns where to go on, and whether there is more before `end`. */
export function digestLines(
  descriptor: number,
  { start, end }: { start: number; end: number },
  digest: Digest,
): { offset: number; hasMore: boolean } {
  let offset = start;
  let hasMore = false;
  /** The tool results since the last turn that was parsed. One of them may be the last turn of all. */
  const passedOver: ScannedLine[] = [];

  // The buffer is small enough to stay in the processor's cache between the read and the search for newlines.
  scanLines(descriptor, { start, end }, (buffer ??= Buffer.allocUnsafe(256 * 1024)), (line) => {
    const isLong = line.terminated && line.length > SHORT_LINE_BYTES;
    const notNeeded = isLong && NOT_NEEDED.exec(line.bytes.toString('latin1', 0, HEAD_BYTES));
    if (!notNeeded) {
      const record =
        line.bytes.length === line.length ? parseObject(line.bytes.toString()) : readRecord(descriptor, line);
      // Its writer may be in the middle of it, so it is read again next time.
      if (!record && !line.terminated) return false;
      if (record && digest.add(record, line.start, line.length)) passedOver.length = 0;
    } else if (notNeeded[1]) {
      passedOver.push(line);
    }
    offset = line.end;
    hasMore = offset - start >= SLICE_BYTES && offset < end;
    return !hasMore;
  });

  for (const line of passedOver.reverse()) {
    const record = readRecord(descriptor, line);
    if (record && digest.add(record, line.start, line.length)) break;
  }
  return { offset, hasMore };
}

export function readRecord(descriptor: number, line: { start: number; length: number }): JsonObject | undefined {
  return parseObject(readBytes(descriptor, line.start, line.length).toString());
}
