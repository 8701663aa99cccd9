import * as vscode from 'vscode';
import type { Host } from '../host';

export function registerNeedsYou(host: Host): void {
  host.own(
    vscode.window.registerWebviewViewProvider('hailtree.needsYou', {
      // The view is a bundle of its own, which activation need not load.
      async resolveWebviewView(view) {
        const { NeedsYouView } = await import('./view');
        host.own(new NeedsYouView(host, view));
      },
    }),
  );
}
