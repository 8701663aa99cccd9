import { unescape } from 'node:querystring';
import { HailtreeError } from '../base/errors';
import type { Environment } from '../base/paths';

const PROXY_VARIABLES = ['https_proxy', 'HTTPS_PROXY', 'http_proxy', 'HTTP_PROXY'];
const PROXY_SETTING = "VS Code's setting http.proxy";

/** VS Code's `http.proxy` and `http.noProxy`. Each outranks its variables, unless it is empty. */
export interface ProxySettings {
  address: string;
  exceptions: string[];
}

/** The proxy as the user wrote it, and where. Its address may be wrong, and may hold a password. */
export interface ProxyChoice extends ProxySettings {
  source: string;
}

/** The password is kept out of `origin`, so that no library can put it into an error or a log. */
export interface ProxyServer {
  origin: string;
  headers: Record<string, string>;
  /** For messages. */
  description: string;
}

export function chooseProxy(env: Environment, settings?: ProxySettings): ProxyChoice | undefined {
  const variable = PROXY_VARIABLES.find((name) => env[name]?.trim());
  const [source, address] = settings?.address ? [PROXY_SETTING, settings.address] : [variable, env[variable ?? '']];
  if (!source || !address) return undefined;
  const lists = settings?.exceptions.length ? settings.exceptions : [env.no_proxy || env.NO_PROXY || ''];
  const exceptions = lists.flatMap((list) => list.toLowerCase().match(/[^\s,]+/g) ?? []);
  return { source, address: address.trim(), exceptions };
}

/** The proxy to reach `url` through, or undefined to go there directly. */
export function proxyFor(url: string, choice: ProxyChoice | undefined): ProxyServer | undefined {
  if (!choice || choice.exceptions.some((exception) => isExcepted(new URL(url), exception))) return undefined;
  const { origin, username, password } = parseAddress(choice);
  const login = Buffer.from(`${unescape(username)}:${unescape(password)}`).toString('base64');
  return {
    origin,
    headers: username || password ? { 'proxy-authorization': `Basic ${login}` } : {},
    description: `the proxy ${origin} from ${choice.source}`,
  };
}

/** `fetch`, through a proxy if there is one. */
export async function fetchThrough(proxy: ProxyServer | undefined, url: string, init: RequestInit): Promise<Response> {
  // Few people have a proxy, and its libraries are large.
  return proxy ? (await import('./tunnel')).tunnelFetch(proxy, url, init) : fetch(url, init);
}

/** As curl has it, a name also stands for all below it. */
function isExcepted({ protocol, hostname, port }: URL, exception: string): boolean {
  const name = exception.replace(/^\*?\./, '');
  const hosts = [hostname, `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`];
  return name === '*' || hosts.some((host) => host === name || host.endsWith(`.${name}`));
}

function parseAddress({ address, source }: ProxyChoice): URL {
  const url = URL.parse(address.includes('://') ? address : `http://${address}`);
  // After a `/`, `?` or `#` in a password, the start of it would pass for the host and port.
  if (url && /^https?:$/.test(url.protocol) && url.pathname + url.search + url.hash === '/') return url;
  const fault = url?.protocol.startsWith('socks') ? 'is a SOCKS proxy, which the bridge cannot use' : 'is no address';
  throw new HailtreeError(
    'discord-bad-proxy',
    `The proxy in ${source} ${fault}. Write it as http://host:port or http://user:password@host:port, with signs in the password escaped, such as %23 for #.`,
  );
}
