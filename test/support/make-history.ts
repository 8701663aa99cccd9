// Writes a synthetic history of any size, and says what a correct reader finds in it. The same options always give
// the same bytes. The traps are on purpose:
//   - one response is up to three lines that repeat its id and usage;
//   - about 3% of the sessions are forks, which open with a copy of another session's first turn;
//   - a subagent's result carries a `usage` that the totals leave out;
//   - tool output holds escaped "usage" keys and multi-byte characters.
import fs from 'node:fs';
import path from 'node:path';
import { projectDir, projectsDir } from '../../src/claude/config-dir';

/** Stands in one prompt of every fiftieth session, and nowhere else. */
export const RARE_PHRASE = 'quokka marmalade heliotrope';

const DAY = 86_400_000;
const MODELS = ['claude-sonnet-4-5-20250929', 'claude-opus-4-5-20251101', 'claude-haiku-4-5-20251001'];
const BRANCHES = ['main', 'main', 'develop', 'fix/login-timeout', 'feat/export-csv'];
const VERSIONS = ['2.1.37', '2.1.42', '2.1.50'];
const WORDS = `the a to of and in for with when fix add test build parser cache request handler config error retry
  session token index query module render stream buffer schema route worker timeout review update remove
  rename check file line value result state event client server`.split(/\s+/);
const BASE62 = [...'0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz'];
/** Stands where tool output goes once the record has been serialised. */
const SLOT = '@@OUTPUT@@';

/**
 * Fills `<configDir>/projects` with sessions from the 30 days before `end`. `giantMegabytes` adds one more session of
 * that size. A megabyte is 1,000,000 bytes.
 */
export function makeHistory(
  configDir: string,
  { sessions, megabytes, giantMegabytes = 0, seed = 1, end = '2026-12-01' },
) {
  if (fs.existsSync(projectsDir(configDir))) throw new Error(`${configDir} already has a projects folder.`);
  const dice = new Dice(seed);
  const truth = {
    sessions: 0,
    bytes: 0,
    totals: noTokens(),
    byModel: {},
    sessionsWithPhrase: [] as string[],
    largest: { bytes: 0, sessionId: '', cwd: '', transcript: '' },
  };
  const history = { configDir, end: Date.parse(end), dice, truth, scratch: Buffer.allocUnsafe(4 << 20) };

  const projects = times(Math.ceil(Math.sqrt(sessions)), (n) => `/home/dev/code/${dice.pick(WORDS)}-${n}`);
  const weights = times(sessions, () => dice.logNormal(1, 1.3));
  let weightLeft = weights.reduce((a, b) => a + b);
  const openings = new Map();
  for (const [index, weight] of weights.entries()) {
    const cwd = projects[Math.floor(dice.random() ** 2 * projects.length)];
    const budget = Math.max(1, ((megabytes * 1e6 - truth.bytes) * weight) / weightLeft);
    const forkOf = dice.random() < 0.03 ? openings.get(cwd) : undefined;
    openings.set(cwd, writeSession(history, { cwd, budget, withPhrase: index % 50 === 0, forkOf }));
    weightLeft -= weight;
  }
  if (giantMegabytes > 0) writeSession(history, { cwd: projects[0], budget: giantMegabytes * 1e6, withPhrase: true });
  return truth;
}

/** Returns the session's first turn, for a later session to fork from. */
function writeSession({ configDir, end, dice, truth, scratch }, { cwd, budget, withPhrase, forkOf = undefined }) {
  const sessionId = dice.uuid();
  const transcript = path.join(projectDir(configDir, cwd), `${sessionId}.jsonl`);
  const out = new Output(transcript, scratch);
  const [version, gitBranch, model] = [dice.pick(VERSIONS), dice.pick(BRANCHES), dice.pick(MODELS)];
  const step = Math.min(8000, (20 * DAY) / (budget / 3000));
  const span = Math.ceil((budget / 3000) * step) + 60_000;
  let time = forkOf?.time ?? end - span - Math.floor(dice.random() * (30 * DAY - span));
  let parentUuid = null;
  let context = 15_000;

  function emit(record, toolOutput = undefined) {
    const [first, ...rest] = `${JSON.stringify(record)}\n`.split(SLOT);
    for (const piece of [first, ...rest.flatMap((text) => [toolOutput, text])]) out.write(piece);
    parentUuid = record.uuid;
    return record;
  }

  function append(body, tail = {}, toolOutput = undefined) {
    time = Math.min(end - 1, time + 1 + Math.floor(dice.random() * step));
    const head = { parentUuid, isSidechain: false, userType: 'external', cwd, sessionId, version, gitBranch };
    return emit({ ...head, ...body, uuid: dice.uuid(), timestamp: new Date(time).toISOString(), ...tail }, toolOutput);
  }

  function respond(last) {
    const [id, requestId, usage] = [dice.apiId('msg'), dice.apiId('req'), dice.usage(context)];
    context = context > 160_000 ? 20_000 : context + usage.cache_creation_input_tokens;
    for (const tokens of [truth.totals, (truth.byModel[model] ??= noTokens())]) {
      tokens.input += usage.input_tokens;
      tokens.output += usage.output_tokens;
      tokens.cacheCreation += usage.cache_creation_input_tokens;
      tokens.cacheRead += usage.cache_read_input_tokens;
    }
    const blocks = [last];
    if (last.type !== 'text' && dice.random() < 0.5) blocks.unshift({ type: 'text', text: dice.prose(1) });
    if (dice.random() < 0.4) blocks.unshift(dice.thinking());
    const stop = last.type === 'text' ? 'end_turn' : 'tool_use';
    return blocks.map((block) => {
      const ending = { stop_reason: block === last ? stop : null, stop_sequence: null, usage };
      const message = { model, id, type: 'message', role: 'assistant', content: [block], ...ending };
      return append({ message, requestId, type: 'assistant' });
    });
  }

  const prompt = (content) => append({ type: 'user', message: { role: 'user', content } });
  const answer = () => respond({ type: 'text', text: dice.prose(dice.int(1, 8)) });

  function turn(text) {
    prompt(text);
    for (let calls = dice.int(1, 12); calls > 0 && out.size < budget; calls--) {
      const { lines, bytes } = dice.toolOutput(budget - out.size);
      const { name, input, result } = dice.toolCall(cwd, lines);
      const id = dice.apiId('toolu');
      respond({ type: 'tool_use', id, name, input });
      const message = { role: 'user', content: [{ tool_use_id: id, type: 'tool_result', content: SLOT }] };
      append({ type: 'user', message }, { toolUseResult: result }, bytes);
    }
    answer();
  }

  const records = forkOf?.records.map((record) => emit({ ...record, sessionId })) ?? [
    prompt(dice.prose(2)),
    ...answer(),
  ];
  const opening = { records, time };
  if (withPhrase) turn(`${dice.prose(1)} ${RARE_PHRASE} ${dice.prose(1)}`);
  while (out.size < budget) turn(dice.prose(dice.int(1, 4)));
  out.close();
  fs.utimesSync(transcript, time / 1000, time / 1000);

  truth.sessions++;
  truth.bytes += out.size;
  if (withPhrase) truth.sessionsWithPhrase.push(sessionId);
  if (out.size > truth.largest.bytes) truth.largest = { bytes: out.size, sessionId, cwd, transcript };
  return opening;
}

const noTokens = () => ({ input: 0, output: 0, cacheCreation: 0, cacheRead: 0 });
const times = (length, make) => Array.from({ length }, (_, n) => make(n));

/** Seeded randomness, and the text that is made from it. */
class Dice {
  private readonly state: Int32Array;
  private readonly sentences: string[];
  private readonly signatures: string[];
  /** Tool output is cut from one pool that is escaped and encoded once, which is what makes a gigabyte quick. */
  private readonly pool: Buffer;
  private readonly poolOffsets = [0];

  constructor(seed: number) {
    // A 128-bit xorshift: with less state, ids would start to repeat in a large history.
    this.state = Int32Array.of(seed, 0x3c6ef372, 0x510e527f, 0x1f83d9ab);
    times(64, () => this.uint32());
    this.sentences = times(2000, () => `${this.words(this.int(6, 24))}.`);
    this.signatures = times(200, () => Buffer.from(this.words(this.int(40, 120))).toString('base64'));
    const lines = times(20_000, (n) => Buffer.from(JSON.stringify(`${this.outputLine(n)}\n`).slice(1, -1)));
    this.pool = Buffer.concat(lines);
    for (const line of lines) this.poolOffsets.push(this.poolOffsets.at(-1) + line.length);
  }

  random = () => this.uint32() / 2 ** 32;
  int = (low, high) => low + Math.floor(this.random() * (high - low + 1));
  pick = (list) => list[this.int(0, list.length - 1)];
  words = (count) => times(count, () => this.pick(WORDS)).join(' ');
  prose = (count) => times(count, () => this.pick(this.sentences)).join(' ');
  apiId = (prefix) => `${prefix}_01${times(22, () => this.pick(BASE62)).join('')}`;

  logNormal(median, sigma) {
    return (
      median * Math.exp(sigma * Math.sqrt(-2 * Math.log(1 - this.random())) * Math.cos(2 * Math.PI * this.random()))
    );
  }

  uuid() {
    const hex = () => (this.uint32() >>> 16).toString(16).padStart(4, '0');
    return `${hex()}${hex()}-${hex()}-4${hex().slice(1)}-a${hex().slice(1)}-${hex()}${hex()}${hex()}`;
  }

  thinking() {
    return { type: 'thinking', thinking: this.prose(this.int(1, 6)), signature: this.pick(this.signatures) };
  }

  usage(context) {
    const created = this.int(50, 6000);
    return {
      input_tokens: this.int(1, 40),
      cache_creation_input_tokens: created,
      cache_read_input_tokens: context,
      cache_creation: { ephemeral_5m_input_tokens: created, ephemeral_1h_input_tokens: 0 },
      output_tokens: this.int(20, 1500),
      service_tier: 'standard',
    };
  }

  toolOutput(room) {
    const lines = Math.max(1, Math.floor(Math.min(this.logNormal(45, 1.4), 2000, room / 110)));
    const first = this.int(0, this.poolOffsets.length - 1 - lines);
    return { lines, bytes: this.pool.subarray(this.poolOffsets[first], this.poolOffsets[first + lines]) };
  }

  toolCall(cwd, lines) {
    const roll = this.random();
    if (roll < 0.55) {
      const filePath = `${cwd}/src/${this.pick(WORDS)}/${this.pick(WORDS)}.ts`;
      const file = { filePath, content: SLOT, numLines: lines, startLine: 1, totalLines: lines };
      return { name: 'Read', input: { file_path: filePath }, result: { type: 'text', file } };
    }
    if (roll < 0.98) {
      const input = { command: `npm test -- ${this.pick(WORDS)}`, description: this.words(4) };
      return { name: 'Bash', input, result: { stdout: SLOT, stderr: '', interrupted: false, isImage: false } };
    }
    const input = { description: this.words(3), prompt: this.prose(3), subagent_type: 'Explore' };
    const result = { status: 'completed', content: [{ type: 'text', text: SLOT }], usage: this.usage(30_000) };
    return { name: 'Agent', input, result };
  }

  private outputLine(n) {
    const [a, b, c] = times(3, () => this.pick(WORDS));
    if (n % 400 === 0) return '  {"type":"assistant","usage":{"input_tokens":999,"output_tokens":999}}';
    if (n % 37 === 0) return `  ✓ ${a} → café 日本語 🎉 (${this.int(1, 900)} ms)`;
    const code = `  const ${a} = await ${b}.${c}("${this.words(3)}");`;
    return this.pick([code, `\t// ${this.words(8)}`, `src/${a}/${b}.ts:${n}: ${this.words(6)}`]);
  }

  private uint32() {
    const { state } = this;
    const t = state[0] ^ (state[0] << 11);
    state[0] = state[1];
    state[1] = state[2];
    state[2] = state[3];
    state[3] ^= (state[3] >>> 19) ^ t ^ (t >>> 8);
    return state[3] >>> 0;
  }
}

class Output {
  size = 0;
  private used = 0;
  private readonly descriptor: number;

  constructor(
    file: string,
    private readonly scratch: Buffer,
  ) {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    this.descriptor = fs.openSync(file, 'wx');
  }

  write(piece: string | Buffer) {
    const count =
      typeof piece === 'string' ? this.scratch.write(piece, this.used) : piece.copy(this.scratch, this.used);
    this.used += count;
    this.size += count;
    if (this.used > this.scratch.length / 2) this.flush();
  }

  close() {
    this.flush();
    fs.closeSync(this.descriptor);
  }

  private flush() {
    fs.writeFileSync(this.descriptor, this.scratch.subarray(0, this.used));
    this.used = 0;
  }
}
