import { Duplex } from 'node:stream';
import { connect } from '../../api/client';
import { PULSE_MS } from '../../api/follow';
import type { Method } from '../../api/methods';
import { openWire, toResponseError } from '../../api/wire';
import { HailtreeError } from '../../base/errors';
import { connectRunner } from '../../setup/runner';
import { clientOptions } from '../connection';

const SILENT_PULSES = 8;

/** The far end of another machine's ssh. It says hello itself, so the runner has this login's environment and no other. */
export async function link({ ifRunning }: { ifRunning?: boolean }): Promise<void> {
  const { stdin, stdout, env } = process;
  if (stdin.isTTY)
    throw new HailtreeError('usage', 'Another machine runs this. There, use `hailtree machine add NAME`.');
  const options = { ...clientOptions(), surface: 'machine', reconnects: true } as const;
  const runner = await (ifRunning ? connect(options) : connectRunner(options));
  if (!runner) return;

  const leave = (): void => void stdout.write('', () => process.exit());
  const stream = Duplex.from({ readable: stdin, writable: stdout }).on('error', leave).on('end', leave);
  // After a closed lid, sshd may keep this for hours.
  const patience = setTimeout(() => process.exit(), SILENT_PULSES * (Number(env.HAILTREE_TEST_PULSE_MS) || PULSE_MS));
  stream.on('data', () => patience.refresh());
  const wire = openWire(stream, leave);
  wire.onRequest((method, params) => runner.call(method as Method, params as never).catch(toResponseError));
  runner.events.onAny(({ name, payload }) => void wire.sendNotification(name, payload));
  // A large attachment holds up the pulses behind it, so its progress is a sign of life too.
  stream.on('data', (chunk: Buffer) => chunk.includes('\n') || stream.write('\n'));
  // A login script's last words may lack their line break.
  stream.write('\n');
  wire.listen();
  void wire.sendNotification('follow/ready', {});
  await runner.closed;
  stream.end(leave);
}
