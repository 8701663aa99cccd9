import fs from 'node:fs';
import { type JsonObject, parseObject } from '../base/json';
import { readLines, readLinesBackward } from '../base/lines';
import { statOf } from '../base/small-files';

const MAX_REWIND_BYTES = 32 * 1024 * 1024;

/** The records that are added to a JSONL file from now on. A file that is missing or unreadable has none. */
export class RecordFeed {
  private offset: number;

  constructor(private readonly file: string) {
    this.offset = this.size();
  }

  /** Moves the start back over the latest records, for as long as they pass the test. */
  async rewindWhile(test: (record: JsonObject) => boolean): Promise<void> {
    const end = this.offset;
    await this.withFile(async (handle) => {
      for await (const line of readLinesBackward(handle, { start: Math.max(0, end - MAX_REWIND_BYTES), end })) {
        const record = parseObject(line.bytes.toString());
        if (record && !test(record)) return;
        this.offset = line.start;
      }
    });
  }

  /** The records since the last call. */
  async next(): Promise<JsonObject[]> {
    const records: JsonObject[] = [];
    const end = this.size();
    if (end <= this.offset) {
      // A file that has shrunk was rewritten, and what follows is added at its new end.
      this.offset = end;
      return records;
    }
    await this.withFile(async (handle) => {
      for await (const line of readLines(handle, { start: this.offset, end })) {
        if (!line.terminated) return;
        const record = parseObject(line.bytes.toString());
        if (record) records.push(record);
        this.offset = line.end;
      }
    });
    return records;
  }

  private size(): number {
    return statOf(this.file)?.size ?? 0;
  }

  private async withFile(read: (handle: fs.promises.FileHandle) => Promise<void>): Promise<void> {
    const handle = await fs.promises.open(this.file).catch(() => undefined);
    if (handle) await read(handle).finally(() => handle.close());
  }
}
