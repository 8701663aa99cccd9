// ssh's ProxyCommand: the network between ssh and a private `sshd -i`. The file `state` says what becomes of the bytes.
const { spawn } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

const folder = process.argv[2];
let state;
let heard = 0;

function look() {
  state = fs.readFileSync(path.join(folder, 'state'), 'utf8');
  if (state === 'down') process.exit(1);
}

fs.appendFileSync(path.join(folder, 'tries'), `${Date.now()}\n`);
fs.watch(folder, (_, name) => name === 'state' && look());
look();
const sshd = spawn('/usr/sbin/sshd', ['-i', '-f', path.join(folder, 'sshd_config')], {
  stdio: ['pipe', 'pipe', 'ignore'],
});
sshd.on('close', () => process.exit());
for (const stream of [sshd.stdin, process.stdout]) stream.on('error', () => process.exit());
process.stdin.on('end', () => process.exit());
process.stdin.on('data', (chunk) => state !== 'frozen' && sshd.stdin.write(chunk));
sshd.stdout.on('data', (chunk) => {
  if (state !== 'up') return;
  fs.writeFileSync(path.join(folder, 'heard'), String((heard += chunk.length)));
  process.stdout.write(chunk);
});
