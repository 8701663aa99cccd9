import { open } from 'node:fs/promises';
import path from 'node:path';
import { asObject, asString, type JsonObject, parseObject } from '../base/json';
import { readLines } from '../base/lines';
import { Serial } from '../base/serial';
import { statOf } from '../base/small-files';
import { readHead } from './head';
import { contentBlocks } from './records';
import { listSubagentFiles } from './subagent-files';
import { toolDetail } from './tools';

/** The kinds of call that can change a file. */
const ACTING = ['edit', 'command', 'subagent', 'other'];

/** How far one file has been read. */
interface Progress {
  inode: number;
  offset: number;
  /** The calls that have no result yet, by id, with the files that they edit. */
  calls: Map<string, { files: string[]; record: string }>;
}

/** What a session and its subagents have done to files. Each update reads only what was appended. */
export class EditLog {
  /** The files that edit tools have changed, each with the ids of the records that did. A fork has its source's ids. */
  readonly edits = new Map<string, Set<string>>();
  /** How many calls and shell commands have ended that may have changed a file. */
  steps = 0;
  /** When the conversation began. */
  startedAt: number | undefined;

  private readonly progress = new Map<string, Progress>();
  private readonly updates = new Serial();

  constructor(readonly transcript: string) {}

  /** A file that is gone or cannot be read adds nothing. */
  update(): Promise<void> {
    return this.updates.run(async () => {
      const files = [this.transcript, ...listSubagentFiles(this.transcript).map(({ file }) => file)];
      for (const file of files) await this.catchUp(file).catch(() => undefined);
    });
  }

  private async catchUp(file: string): Promise<void> {
    const stats = statOf(file);
    if (!stats?.isFile()) return;
    let progress = this.progress.get(file);
    if (progress?.inode !== stats.ino || progress.offset > stats.size) {
      this.progress.set(file, (progress = { inode: stats.ino, offset: 0, calls: new Map() }));
    }
    if (progress.offset === stats.size) return;
    const handle = await open(file);
    try {
      if (file === this.transcript) this.startedAt ??= (await readHead(handle, stats.size)).at;
      for await (const { bytes, end, terminated } of readLines(handle, { start: progress.offset, end: stats.size })) {
        if (!terminated) break;
        progress.offset = end;
        // Most bytes are what tools have read, which is not worth parsing.
        const isWanted = bytes.includes('"tool_use"') || (progress.calls.size > 0 && bytes.includes('"tool_result"'));
        if (isWanted) this.note(parseObject(bytes.toString()) ?? {}, `${file} ${end}`, progress);
        else if (bytes.includes('<bash-stdout>')) this.steps++;
      }
    } finally {
      await handle.close();
    }
  }

  private note(record: JsonObject, place: string, { calls }: Progress): void {
    for (const block of contentBlocks(record)) {
      if (block.type === 'tool_use') {
        const { kind, files } = toolDetail(asString(block.name) ?? '', asObject(block.input) ?? {});
        if (!ACTING.includes(kind)) continue;
        calls.set(asString(block.id) ?? '', {
          files: kind === 'edit' ? files.map((file) => path.resolve(asString(record.cwd) ?? '', file)) : [],
          record: asString(record.uuid) ?? place,
        });
      } else if (block.type === 'tool_result') {
        const id = asString(block.tool_use_id) ?? '';
        const call = calls.get(id);
        if (!call) continue;
        calls.delete(id);
        this.steps++;
        if (block.is_error === true) continue;
        for (const file of call.files)
          this.edits.set(file, (this.edits.get(file) ?? new Set<string>()).add(call.record));
      }
    }
  }
}
