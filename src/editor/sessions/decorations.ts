import * as vscode from 'vscode';
import type { Host } from '../host';
import type { Row } from './rows';

const SCHEME = 'hailtree-mark';

/** A file decoration is the only way to put a dot at the end of a row or to dim its label. */
export function registerDecorations(host: Host): void {
  host.own(
    vscode.window.registerFileDecorationProvider({
      provideFileDecoration({ scheme, path }) {
        if (scheme !== SCHEME) return undefined;
        return path === '/unread'
          ? { badge: '●', tooltip: 'Unread' }
          : { color: new vscode.ThemeColor('list.deemphasizedForeground') };
      },
    }),
  );
}

export function decorationUri(mark: NonNullable<Row['mark']>): vscode.Uri {
  return vscode.Uri.from({ scheme: SCHEME, path: `/${mark}` });
}
