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

const LATER = Symbol();

let buffer: Buffer | undefined;

/** Feeds `digest` the next slice of a transcript. Returns where to go on, and whether there is more before `end`. */
export function digestLines(
  descriptor: number,
  { start, end }: { start: number; end: number },
  digest: Digest,
): { offset: number; hasMore: boolean } {
  let offset = start;
  let hasMore = false;
  /** The turns since the last one that was parsed. They only matter if one of them is the last of all. */
  const passedOver: ScannedLine[] = [];

  // The buffer is small enough to stay in the processor's cache between the read and the search for newlines.
  scanLines(descriptor, { start, end }, (buffer ??= Buffer.allocUnsafe(256 * 1024)), (line) => {
    const text = textToParse(descriptor, line, digest);
    if (text === LATER) {
      if (!digest.file.isSubagent) passedOver.push(line);
    } else if (text !== undefined) {
      const record = parseObject(text);
      // Its writer may be in the middle of it, so it is read again next time.
      if (!record && !line.terminated) return false;
      if (record && digest.add(record, line.start, line.length)) passedOver.length = 0;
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

/** A line's text, unless the index needs nothing from it, or only its time in case no turn follows. */
function textToParse(descriptor: number, line: ScannedLine, digest: Digest): string | typeof LATER | undefined {
  const { bytes, start, length, terminated } = line;
  if (terminated && length > SHORT_LINE_BYTES) {
    const notNeeded = NOT_NEEDED.exec(bytes.toString('latin1', 0, HEAD_BYTES));
    if (notNeeded) return notNeeded[1] ? LATER : undefined;
  }
  const text = (bytes.length === length ? bytes : readBytes(descriptor, start, length)).toString();
  return terminated && repeatsResponse(text, digest.lastResponse) ? LATER : text;
}

/** Each block of a message is a record that repeats its id and usage, so a tool call or thought seldom adds anything. */
function repeatsResponse(text: string, { id, output }: Digest['lastResponse']): boolean {
  const at = text.indexOf(id);
  const hasId = at > 0 && text.startsWith('"id":"', at - 6) && text[at + id.length] === '"';
  // These are the quickest ways to look: "text" by its rarest letter, and the usage from the end, where it stands.
  return hasId && !text.includes('xt"') && text.lastIndexOf(`output_tokens":${output},`) !== -1;
}

export function readRecord(descriptor: number, line: { start: number; length: number }): JsonObject | undefined {
  return parseObject(readBytes(descriptor, line.start, line.length).toString());
}
