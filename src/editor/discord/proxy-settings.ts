import * as vscode from 'vscode';
import type { ProxySettings } from '../../discord-app/proxy';

export const PROXY_SETTINGS = ['http.proxy', 'http.noProxy', 'http.proxySupport'];

/** From the user's own settings alone, so that no repository chooses where the bridge connects. */
export function proxySettings(): ProxySettings | undefined {
  const own = (name: string): unknown => vscode.workspace.getConfiguration('http').inspect(name)?.globalValue;
  const texts = (name: string): string[] =>
    [own(name)].flat().flatMap((value) => (typeof value === 'string' && value.trim() ? [value.trim()] : []));
  const [address = ''] = texts('proxy');
  const exceptions = texts('noProxy');
  return own('proxySupport') !== 'off' && (address || exceptions.length > 0) ? { address, exceptions } : undefined;
}
