import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import type { Sandbox } from './sandbox';

/** A proxy that tunnels to the sandbox's Discord and nowhere else. `login` is the `user:password` that it demands. */
export async function startProxy(box: Sandbox, login?: string) {
  const discord = new URL(box.env.HAILTREE_DISCORD_API);
  const authorization = login && `Basic ${Buffer.from(login).toString('base64')}`;
  const clients = new Set<net.Socket>();
  let carried = '';

  const server = http.createServer((_, response) => response.writeHead(405).end());
  server.on('connect', ({ url, headers }, client: net.Socket) => {
    client.on('error', () => undefined);
    if (headers['proxy-authorization'] !== authorization) return client.end('HTTP/1.1 407 Who are you\r\n\r\n');
    if (url !== discord.host) return client.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    const target = net.connect(Number(discord.port), discord.hostname, () => {
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      client.on('data', (data) => (carried += data.toString('latin1')));
      client.pipe(target).pipe(client);
    });
    clients.add(client);
    target.on('error', () => client.destroy());
    client.on('close', () => (clients.delete(client), target.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  function close() {
    server.close();
    clients.forEach((client) => client.destroy());
  }
  box.defer(close);

  return {
    host: `127.0.0.1:${server.address().port}`,
    /** All that clients have sent through it. The Discord on loopback has no TLS, so it can be read. */
    carried: () => carried,
    tunnels: () => clients.size,
    close,
  };
}
