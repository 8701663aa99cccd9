import { type JsonObject, parseObject } from '../base/json';
import { readBytes, type ScannedLine, scanLines } from '../base/lines';
import { bulkKindOf, repeatsResponse } from '../claude/skim';
import type { Digest } from './digest';
import { Rewinds } from './rewinds';

/** A transcript is read and stored this much at a time, which bounds both memory and how long the index is locked. */
const SLICE_BYTES = 8 * 1024 * 1024;
/** A shorter line is parsed in less time than it takes to find out whether it has to be. */
const SHORT_LINE_BYTES = 1200;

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
  const rewinds = new Rewinds(descriptor);

  // The buffer is small enough to stay in the processor's cache between the read and the search for newlines.
  scanLines(descriptor, { start, end }, (buffer ??= Buffer.allocUnsafe(256 * 1024)), (line) => {
    const text = textToParse(descriptor, line, digest);
    if (text === LATER) {
      if (!digest.file.isSubagent) passedOver.push(line);
    } else if (text !== undefined) {
      const record = parseObject(text);
      // Its writer may be in the middle of it, so it is read again next time.
      if (!record && !line.terminated) return false;
      if (record) for (const cut of rewinds.cutsBy(record, line.start)) digest.addCut(cut);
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
    const kind = bulkKindOf(bytes);
    if (kind) return kind === 'tool-result' ? LATER : undefined;
  }
  const text = (bytes.length === length ? bytes : readBytes(descriptor, start, length)).toString();
  return terminated && repeatsResponse(text, digest.lastResponse) ? LATER : text;
}

export function readRecord(descriptor: number, line: { start: number; length: number }): JsonObject | undefined {
  return parseObject(readBytes(descriptor, line.start, line.length).toString());
}
