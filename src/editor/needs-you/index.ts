import * as vscode from 'vscode';
import type { Host } from '../host';

export function registerNeedsYou(host: Host): void {
  host.own(
    vscode.window.registerWebviewViewProvider('hailtree.needsYou', {
      resolveWebviewView: async (view) => (await import('../webviews')).showNeedsYou(host, view),
    }),
  );
}
