// Sessions that a test writes itself, for what the real CLI cannot be made to do: old formats, damage, great numbers.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { projectDir } from '../../src/claude/config-dir';
import { listSessions } from '../../src/sessions/list';
import { isAlive, startTime } from './processes';
import type { Sandbox } from './sandbox';
import { waitFor } from './wait';

export const ago = (minutes: number) => new Date(Date.now() - minutes * 60_000).toISOString();

const user = (content, fields = {}) => ({ type: 'user', message: { role: 'user', content }, ...fields });
const assistant = (block, stop_reason, { id = randomUUID(), ...fields } = {}) => ({
  type: 'assistant',
  message: {
    id,
    model: 'claude-test',
    content: [block],
    stop_reason,
    usage: { input_tokens: 200, cache_read_input_tokens: 12_000 },
  },
  ...fields,
});

/** Transcript records. The last argument adds or replaces fields. */
export const record = {
  prompt: user,
  answer: (text, fields = {}) => assistant({ type: 'text', text }, 'end_turn', fields),
  text: (text, stopReason, fields = {}) => assistant({ type: 'text', text }, stopReason, fields),
  thinking: (stopReason) => assistant({ type: 'thinking', thinking: 'hm' }, stopReason),
  call: (name, input, id = 'call-1', fields = {}) =>
    assistant({ type: 'tool_use', id, name, input }, 'tool_use', fields),
  result: (id = 'call-1', content = 'ok') => user([{ type: 'tool_result', tool_use_id: id, content }]),
  error: (text) => assistant({ type: 'text', text }, 'stop_sequence', { isApiErrorMessage: true }),
  interrupt: () => user([{ type: 'text', text: '[Request interrupted by user]' }]),
  command: (name, fields = {}) => user(`<command-name>${name}</command-name>`, fields),
};

export const jsonLines = (records) => records.map((one) => `${JSON.stringify(one)}\n`).join('');

/** Staged sessions rely on /proc. */
export function needsProc() {
  before(function () {
    if (process.platform !== 'linux') this.skip();
  });
}

export function sessionOptions(box: Sandbox, options = {}) {
  return { env: box.env, configDirs: [box.configDir], ...options };
}

export async function sessionOf(box: Sandbox, { pid }, options = {}) {
  return (await listSessions(sessionOptions(box, options))).find((session) => session.pid === pid);
}

/** A process that does nothing, under any name. */
export function startIdler(box: Sandbox, { cwd = box.folder('project'), argv0 = 'claude' } = {}) {
  const child = box.spawn('cat', [], { cwd, argv0, stdio: ['pipe', 'ignore', 'ignore'] });
  exposeStarted(box, child.pid);
  return child;
}

/** `spawn` returns a moment before the kernel gives the process its command line. */
export function exposeStarted(box: Sandbox, pid: number) {
  box.expose(pid);
  while (isAlive(pid) && !fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8'));
}

export function stageTranscript(
  box: Sandbox,
  cwd,
  records,
  { sessionId = randomUUID(), configDir = box.configDir } = {},
) {
  const file = path.join(projectDir(configDir, cwd), `${sessionId}.jsonl`);
  const append = (...more) => {
    const common = { sessionId, cwd, entrypoint: 'cli', timestamp: new Date().toISOString() };
    box.folder(path.dirname(file));
    fs.appendFileSync(file, jsonLines(more.map((one) => ({ ...common, ...one }))));
  };
  if (records.length > 0) append(...records);
  return { sessionId, file, append };
}

/** A process with a transcript and, unless `entry` is null, a registry entry with these fields. */
export function stageSession(
  box: Sandbox,
  { cwd = box.folder('project'), records = [], entry = {}, argv0 = 'claude', configDir = box.configDir } = {},
) {
  const child = startIdler(box, { cwd, argv0 });
  const { pid } = child;
  const startedAt = Date.now();
  const transcript = stageTranscript(box, cwd, records, { configDir, sessionId: entry?.sessionId });
  const entryFile = path.join(configDir, 'sessions', `${pid}.json`);
  const fixed = { pid, sessionId: transcript.sessionId, cwd, startedAt, procStart: startTime(pid) };
  const register = (fields) => {
    const usual = { version: '2.1.358', entrypoint: 'cli', status: 'idle', statusUpdatedAt: Date.now() };
    box.write(entryFile, JSON.stringify({ ...fixed, ...usual, ...entry, ...fields }));
  };
  if (entry) register({});
  return {
    ...transcript,
    pid,
    cwd,
    entryFile,
    register,
    async kill() {
      child.kill('SIGKILL');
      await waitFor('the process to end', () => !isAlive(pid));
    },
  };
}

export const AT_PERMISSION = { status: 'waiting', waitingFor: 'permission prompt' };

/** The named fields of `actual`, to compare with `expected`. */
export function fieldsOf(actual, expected) {
  return actual && Object.fromEntries(Object.keys(expected).map((key) => [key, actual[key]]));
}

/** As much of a FileHandle as the line readers use. `bytesRead` adds up what they read. */
export function memoryFile(content: string | Buffer) {
  const bytes = Buffer.from(content);
  const file = {
    size: bytes.length,
    bytesRead: 0,
    async read(buffer, _offset, length, position) {
      const bytesRead = bytes.copy(buffer, 0, position, position + length);
      file.bytesRead += bytesRead;
      return { buffer, bytesRead };
    },
  };
  return file;
}
