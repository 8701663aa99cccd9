import http from 'node:http';
import https from 'node:https';
import type { RESTOptions } from 'discord.js';
import { fetchThrough, type ProxyChoice, proxyFor } from '../discord-app/proxy';

const GATEWAY = 'https://gateway.discord.gg';

/** It holds for the life of the process: for another proxy, the runner starts another bridge. */
let chosen: ProxyChoice | undefined;

/** Sends the gateway and `bridgeFetch` through the proxy, and gives the options that do so for discord.js's requests. */
export async function obeyProxy(choice: ProxyChoice | undefined): Promise<Partial<RESTOptions>> {
  chosen = choice;
  if (!choice) return {};
  // A bad address has to fail here: discord.js does not report what its WebSocket throws.
  proxyFor(GATEWAY, choice);
  const { tunnelAgent } = await import('../discord-app/tunnel');
  // discord.js passes no agent to its WebSocket, which also shuns Node's global one. Nothing else here makes such requests.
  for (const [scheme, client] of Object.entries({ http, https })) {
    const { request } = client;
    client.request = ((options: http.RequestOptions) => {
      const proxy = proxyFor(`${scheme}://${options.host}:${options.port}`, choice);
      return request(proxy ? { ...options, agent: tunnelAgent(proxy) } : options);
    }) as typeof request;
  }
  return { makeRequest: bridgeFetch as RESTOptions['makeRequest'] };
}

export function bridgeFetch(url: string, init: RequestInit): Promise<Response> {
  return fetchThrough(proxyFor(url, chosen), url, init);
}
