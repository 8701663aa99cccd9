import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { type Address, addressFile, readAddress } from '../api/address';
import { shakeHands } from '../api/handshake';
import type { Disposable } from '../base/disposable';
import { HailtreeError } from '../base/errors';
import { makePrivateFolder, writeFileAtomic } from '../base/files';
import type { Paths } from '../base/paths';
import { identityOf } from '../base/small-files';

/** macOS allows 104 bytes and Linux 108, and both cut a longer path without a word. */
const MAX_SOCKET_BYTES = 100;

export interface Listener extends Disposable {
  /** False once the address or the socket has been removed, so that no new client finds this runner. */
  isReachable(): boolean;
}

/** Listens and publishes the address. `accept` gets the connections that proved to know the secret. */
export async function listen(paths: Paths, accept: (socket: net.Socket) => void): Promise<Listener> {
  const address: Address = { pid: process.pid, socket: socketPath(paths), secret: randomBytes(32).toString('hex') };
  // Whoever holds the lock owns the socket, so one that exists is left from a crash.
  if (process.platform !== 'win32') fs.rmSync(address.socket, { force: true });

  const server = net.createServer((socket) => {
    // Every error is followed by 'close', which is where it is handled.
    socket.on('error', () => undefined);
    shakeHands(socket, address.secret, 'runner').then(
      () => accept(socket),
      () => undefined,
    );
  });
  await once(server.listen(address.socket), 'listening');
  // Looking at a named pipe would connect to it.
  const socketIdentity = (): unknown => process.platform !== 'win32' && identityOf(address.socket);
  const own = socketIdentity();
  const isOwnAddress = (): boolean => readAddress(paths)?.secret === address.secret;
  try {
    writeFileAtomic(addressFile(paths), JSON.stringify(address));
  } catch (error) {
    server.close();
    throw error;
  }
  return {
    isReachable: () => isOwnAddress() && socketIdentity() === own,
    dispose() {
      if (isOwnAddress()) fs.rmSync(addressFile(paths), { force: true });
      // Closing removes whatever has the socket's name by now, which may be another runner's.
      if ([own, undefined].includes(socketIdentity())) server.close();
    },
  };
}

export function socketPath(paths: Paths, platform = process.platform, temp = os.tmpdir()): string {
  // Pipes share one namespace among all users. Nobody can take a random name first.
  if (platform === 'win32') return `\\\\.\\pipe\\hailtree-${randomBytes(16).toString('hex')}`;
  const fits = (file: string): boolean => Buffer.byteLength(file) <= MAX_SOCKET_BYTES;
  const inHome = path.join(paths.run, 'runner.sock');
  if (fits(inHome)) return inHome;

  const hash = createHash('sha256').update(paths.home).digest('hex').slice(0, 12);
  const name = path.join(`hailtree-${process.getuid?.()}`, `${hash}.sock`);
  const file = path.join(fits(path.join(temp, name)) ? temp : '/tmp', name);
  claimFolder(path.dirname(file));
  return file;
}

/** Anyone can make a folder in the temporary one, so it is used only if it proves to be the user's alone. */
function claimFolder(folder: string): void {
  makePrivateFolder(folder);
  const stats = fs.lstatSync(folder);
  if (stats.isDirectory() && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0) return;
  throw new HailtreeError(
    'unsafe-socket-folder',
    `${folder} is not private to you, so the runner does not listen there. Remove it, or set HAILTREE_HOME to a shorter path.`,
  );
}
