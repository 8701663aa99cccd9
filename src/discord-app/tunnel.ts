// The clients that go through a proxy: undici for requests, and an agent of Node's for the gateway's WebSocket.
import type { Agent } from 'node:http';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { fetch, ProxyAgent } from 'undici';
import { errorMessage } from '../base/errors';
import type { ProxyServer } from './proxy';

/** One for each proxy, so that requests share its tunnels. It closes those that are idle. */
const dispatchers = new Map<string, ProxyAgent>();

export function tunnelAgent({ origin, headers }: ProxyServer): Agent {
  return new HttpsProxyAgent(origin, { headers });
}

/** It throws the real reason, where `fetch` only says that it failed. */
export async function tunnelFetch({ origin, headers }: ProxyServer, url: string, init: RequestInit): Promise<Response> {
  const key = JSON.stringify([origin, headers]);
  const dispatcher = dispatchers.get(key) ?? new ProxyAgent({ uri: origin, headers });
  dispatchers.set(key, dispatcher);
  try {
    return (await fetch(url, { ...(await withFormEncoded(init)), dispatcher })) as unknown as Response;
  } catch (error) {
    throw reasonOf(error);
  }
}

/** discord.js uploads with Node's FormData, which undici does not take for its own. */
async function withFormEncoded(init: RequestInit): Promise<object> {
  if (!(init.body instanceof FormData)) return init;
  const form = new Response(init.body);
  return { ...init, headers: [...new Headers(init.headers), ...form.headers], body: await form.arrayBuffer() };
}

function reasonOf(error: unknown): unknown {
  if (error instanceof Error && error.cause) return reasonOf(error.cause);
  // A host with several addresses fails once for each.
  if (error instanceof AggregateError) return reasonOf(error.errors[0]);
  const status = /^Proxy response \((\d+)\)/.exec(errorMessage(error))?.[1];
  if (status === '407') return new Error('the proxy wants a user name and password, or other ones');
  return status ? new Error(`the proxy refuses with status ${status}`) : error;
}
