// A scripted Messages API on loopback, for driving the real Claude Code CLI.
//
// The reply is scripted by <<name argument>> directives in the last user prompt:
//
//   <<say TEXT>>          text block
//   <<think TEXT>>        thinking block
//   <<slow N MS>>         text block of N words, one every MS milliseconds
//   <<long N>>            text block of N characters
//   <<tool NAME JSON>>    tool_use block (several in one step are parallel calls)
//   <<wait MS>>           delay before the response starts
//   <<error STATUS [N]>>  HTTP error; with N, only the first N attempts fail
//   <<cut HOW>>           the first attempt gets the blocks before it, and later ones those after it. It ends as HOW says:
//                         `drop` (the connection), `overloaded` (an error event) or a stop reason such as `refusal`
//   <<limit TIME>>        a subscription's usage limit, which resets at TIME (seconds since 1970)
//   <<plan 5H 7D TIME>>   how much of a subscription's two limits is used, from 0 to 1. The second resets a day after TIME
//   <<usage IN OUT [CREATED READ]>>  token counts to report (default 100 / 20), with those of the cache
//   <<then>>              what follows answers the next request, i.e. the tool results
//
// `api.script(prompt, directives)` gives a plain prompt its script, for when the prompt itself will be seen;
// the prompt `*` stands for all other plain ones.
// With no directive the reply is "ok"; after the last step it is "done".
import { randomBytes } from 'node:crypto';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

const DIRECTIVE = /<<(say|think|slow|long|tool|wait|error|cut|limit|plan|usage|then)(?: (.*?))?>>/gs;
const DROP_MS = 150;
const ERROR_TYPES = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

const newId = (prefix) => `${prefix}_${randomBytes(12).toString('hex')}`;
const blocksOf = ({ content }) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content);
const isTyped = (block) =>
  block.type === 'text' && !/^\s*(<system-reminder|<local-command|<command-name|\[Image)/.test(block.text);

/** The last text the user typed, and how many assistant replies have followed it. */
function findPrompt(messages = []) {
  let step = 0;
  for (const message of messages.toReversed()) {
    if (message.role === 'assistant') step++;
    if (message.role !== 'user') continue;
    const typed = blocksOf(message).findLast(isTyped);
    if (typed) return { prompt: typed.text, step };
  }
  return { prompt: '', step };
}

/** What to answer at the given step of the prompt's script. */
function plan(prompt, step) {
  const reply = { blocks: [], waitMs: 0, error: undefined, input: 100, output: 20, created: 0, read: 0 };
  let current = 0;
  for (const [, name, arg = ''] of prompt.matchAll(DIRECTIVE)) {
    if (name === 'then') current++;
    if (current !== step) continue;
    const [a, b, created = 0, read = 0] = arg.split(' ').map(Number);
    if (name === 'say') reply.blocks.push({ type: 'text', chunks: arg.split(/(?<= )/) });
    if (name === 'think') reply.blocks.push({ type: 'thinking', chunks: [arg] });
    if (name === 'slow') {
      reply.blocks.push({ type: 'text', chunks: Array.from({ length: a }, (_, i) => `word${i} `), gapMs: b });
    }
    if (name === 'long') {
      const text = 'lorem ipsum '.repeat(Math.ceil(a / 12)).slice(0, a);
      reply.blocks.push({ type: 'text', chunks: text.match(/.{1,500}/g) });
    }
    if (name === 'tool') {
      const [, tool, json] = arg.match(/^(\S+)\s*(.*)$/s);
      reply.blocks.push({ type: 'tool_use', tool, chunks: [JSON.stringify(JSON.parse(json || '{}'))] });
    }
    if (name === 'wait') reply.waitMs = a;
    if (name === 'error') reply.error = { status: a, times: b ?? Infinity };
    if (name === 'cut') reply.cut = { how: arg, blocks: reply.blocks.splice(0) };
    if (name === 'limit') reply.limitResetsAt = a;
    if (name === 'plan') reply.figures = { '5h': [a, created], '7d': [b, created + 86_400] };
    if (name === 'usage') Object.assign(reply, { input: a, output: b, created, read });
  }
  if (!reply.blocks.length) reply.blocks.push({ type: 'text', chunks: [step ? 'done' : 'ok'] });
  return reply;
}

/** An API content block holding `text`; with '' it is the block's opening event. */
function contentBlock({ type, tool }, text) {
  if (type === 'tool_use') return { type, id: newId('toolu'), name: tool, input: JSON.parse(text || '{}') };
  if (type === 'thinking') return { type, thinking: text, signature: text && 'mock' };
  return { type, text };
}

function delta({ type }, chunk) {
  if (type === 'tool_use') return { type: 'input_json_delta', partial_json: chunk };
  if (type === 'thinking') return { type: 'thinking_delta', thinking: chunk };
  return { type: 'text_delta', text: chunk };
}

function sendJson(res, status, body) {
  res.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

function sendError(res, status, message = `mock ${status}`) {
  sendJson(res, status, { type: 'error', error: { type: ERROR_TYPES[status] ?? 'api_error', message } });
}

function sendUsageLimit(res, resetsAt) {
  res.setHeader('anthropic-ratelimit-unified-status', 'rejected');
  res.setHeader('anthropic-ratelimit-unified-reset', resetsAt);
  res.setHeader('anthropic-ratelimit-unified-representative-claim', 'five_hour');
  sendError(res, 429);
}

function setFigures(res, figures) {
  res.setHeader('anthropic-ratelimit-unified-status', 'allowed');
  for (const [window, [used, resetsAt]] of Object.entries(figures)) {
    res.setHeader(`anthropic-ratelimit-unified-${window}-utilization`, used);
    res.setHeader(`anthropic-ratelimit-unified-${window}-reset`, resetsAt);
  }
}

async function sendMessage(res, { model, stream }, { blocks, how, input, output, created, read }) {
  const usual = blocks.some((b) => b.type === 'tool_use') ? 'tool_use' : 'end_turn';
  const stop_reason = how ?? usual;
  const usage = {
    input_tokens: input,
    cache_creation_input_tokens: created,
    cache_read_input_tokens: read,
    output_tokens: output,
  };
  const base = { id: newId('msg'), type: 'message', role: 'assistant', model, stop_sequence: null };
  if (!stream) {
    const content = blocks.map((b) => contentBlock(b, b.chunks.join('')));
    return sendJson(res, 200, { ...base, content, stop_reason, usage });
  }
  res.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' });
  const emit = (type, data) => res.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  emit('message_start', {
    message: { ...base, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
  });
  for (const [index, block] of blocks.entries()) {
    emit('content_block_start', { index, content_block: contentBlock(block, '') });
    for (const chunk of block.chunks) {
      if (res.destroyed) return; // the client was interrupted
      emit('content_block_delta', { index, delta: delta(block, chunk) });
      if (block.gapMs) await sleep(block.gapMs);
    }
    // A reset that comes with the text would take that along unread.
    if (index === blocks.length - 1 && how === 'drop') return sleep(DROP_MS).then(() => res.destroy());
    if (index === blocks.length - 1 && how === 'overloaded') {
      emit('error', { error: { type: 'overloaded_error', message: 'Overloaded' } });
      return res.end();
    }
    if (block.type === 'thinking') {
      emit('content_block_delta', { index, delta: { type: 'signature_delta', signature: 'mock' } });
    }
    emit('content_block_stop', { index });
  }
  emit('message_delta', { delta: { stop_reason, stop_sequence: null }, usage: { output_tokens: output } });
  emit('message_stop', {});
  res.end();
}

/**
 * Starts the mock on 127.0.0.1. `requests` fills with { at, method, path, body, prompt, step }.
 * Headers are left out on purpose, so that a key can never end up in a log.
 */
export async function startMockApi() {
  const requests = [];
  const attempts = new Map();
  const scripts = new Map();

  async function handle(req, res) {
    const raw = Buffer.concat(await req.toArray()).toString();
    const body = raw ? JSON.parse(raw) : {};
    const path = req.url.split('?')[0];
    const { prompt, step } = findPrompt(body.messages);
    const record = { at: Date.now(), method: req.method, path, body, prompt, step };
    requests.push(record);

    if (path === '/v1/messages/count_tokens') return sendJson(res, 200, { input_tokens: 100 });
    if (path !== '/v1/messages') return sendError(res, 404);

    const reply = plan(scripts.get(prompt.trim()) ?? (prompt.includes('<<') ? prompt : (scripts.get('*') ?? '')), step);
    await sleep(reply.waitMs, undefined, { ref: false });
    if (reply.limitResetsAt) return sendUsageLimit(res, reply.limitResetsAt);
    if (reply.figures) setFigures(res, reply.figures);
    const key = `${step}:${prompt.trim()}`;
    if (reply.error || reply.cut) attempts.set(key, (attempts.get(key) ?? 0) + 1);
    if (reply.error && attempts.get(key) <= reply.error.times) return sendError(res, reply.error.status);
    return sendMessage(res, body, { ...reply, ...(attempts.get(key) === 1 && reply.cut) });
  }

  const server = createServer((req, res) => {
    handle(req, res).catch((error) =>
      res.headersSent ? res.destroy() : sendError(res, 400, `mock: ${error.message}`),
    );
  });
  // An idle connection that is closed just as the CLI uses it again would put a retry into the conversation.
  server.keepAliveTimeout = 0;
  await new Promise((resolve, reject) => server.once('error', reject).listen(0, '127.0.0.1', resolve));
  const script = (prompt, directives) => void scripts.set(prompt, directives);
  const close = () =>
    new Promise((resolve) => {
      server.close(() => resolve());
      server.closeAllConnections();
    });
  return { url: `http://127.0.0.1:${server.address().port}`, requests, script, close };
}

/** The directive for a tool call. Directives inside `input`, as in a subagent's prompt, are left for their own turn. */
export function tool(name, input = {}) {
  return `<<tool ${name} ${JSON.stringify(input).replaceAll('<', '\\u003c').replaceAll('>', '\\u003e')}>>`;
}
