import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Socket } from 'node:net';
import { HailtreeError } from '../base/errors';

const SIZE = 32;
const TIMEOUT_MS = 20_000;

/**
 * Both ends prove that they know the secret, without sending it. Each sends a nonce, and then an HMAC of its role and
 * both nonces. The role keeps an impostor from echoing a proof back.
 */
export async function shakeHands(socket: Socket, secret: string, role: 'client' | 'runner'): Promise<void> {
  const proof = (of: string, ...nonces: Buffer[]): Buffer =>
    createHmac('sha256', secret).update(of).update(Buffer.concat(nonces)).digest();
  const timer = setTimeout(() => socket.destroy(new HailtreeError('no-handshake', 'No answer came.')), TIMEOUT_MS);
  try {
    const own = randomBytes(SIZE);
    socket.write(own);
    const other = await receive(socket);
    socket.write(proof(role, own, other));
    const expected = proof(role === 'client' ? 'runner' : 'client', other, own);
    if (!timingSafeEqual(await receive(socket), expected)) throw new Error('The other end does not know the secret.');
  } catch (error) {
    socket.destroy();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

/** Takes one value off the socket, and leaves what follows it for the next reader. */
function receive(socket: Socket): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const check = (): void => {
      const bytes = socket.read(SIZE) as Buffer | null;
      if (!bytes && !socket.destroyed) return;
      socket.off('readable', check).off('close', check);
      if (bytes?.length === SIZE) resolve(bytes);
      else reject(socket.errored ?? new Error('The connection ended during the handshake.'));
    };
    socket.on('readable', check).on('close', check);
    check();
  });
}
