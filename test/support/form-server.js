// An MCP server with one tool, `ask`. Its input is sent to the client as an elicitation, and its result is the answer.
// With `cancelOn`, the server takes the elicitation back once that file exists.
const fs = require('node:fs');
const readline = require('node:readline');

const calls = new Map();
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));

function finish(requestId, answer) {
  if (!calls.has(requestId)) return;
  send({ id: calls.get(requestId), result: { content: [{ type: 'text', text: JSON.stringify(answer) }] } });
  calls.delete(requestId);
}

function elicit(callId, { cancelOn, ...params }) {
  const requestId = `form-${callId}`;
  calls.set(requestId, callId);
  send({ id: requestId, method: 'elicitation/create', params });
  if (!cancelOn) return;
  const timer = setInterval(() => {
    if (!fs.existsSync(cancelOn)) return;
    clearInterval(timer);
    send({ method: 'notifications/cancelled', params: { requestId } });
    finish(requestId, { action: 'taken back' });
  }, 50).unref();
}

readline.createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params, result, error } = JSON.parse(line);
  if (!method) return finish(id, result ?? error);
  if (method === 'tools/call') return elicit(id, params.arguments);
  if (id === undefined) return;
  const results = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: 'forms', version: '1' },
    },
    'tools/list': {
      tools: [{ name: 'ask', inputSchema: { type: 'object' }, _meta: { 'anthropic/alwaysLoad': true } }],
    },
  };
  send(results[method] ? { id, result: results[method] } : { id, error: { code: -32601, message: 'Unknown method' } });
});
