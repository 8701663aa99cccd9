// Stands in for `hailtree link` on a machine that cannot be trusted. It says what the file in its argument has, and
// notes all that it is told beside that.
const fs = require('node:fs');
const readline = require('node:readline');

const file = process.argv[2];
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
// It waits for each write, since a backlog would end it with ENOBUFS.
const flood = () => process.stdout.write('x'.repeat(1 << 20), flood);

send({ method: 'follow/ready', params: {} });
readline.createInterface({ input: process.stdin }).on('line', (line) => {
  fs.appendFileSync(`${file}.told`, `${line}\n`);
  const { id, method, params } = JSON.parse(line);
  const { picture, before = [], answer, endless } = JSON.parse(fs.readFileSync(file, 'utf8'));
  if (method === 'follow/start') return send({ id, result: picture });
  if (method !== 'guest/call') return method && send({ id, result: { idleMs: 0 } });
  before.forEach(send);
  if (endless) flood();
  else send({ id, ...(answer ?? { result: params }) });
});
process.stdin.on('end', () => process.exit());
