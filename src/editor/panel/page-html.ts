import { randomBytes } from 'node:crypto';
import type { Target } from '../../webview/messages';

/**
 * The document of a panel on `target`, or with none that of Needs You. `own` is what its policy calls the extension's
 * files, and `dist` the address of the bundles.
 */
export function pageHtml(target: Target | null, own: string, dist: string): string {
  const nonce = randomBytes(16).toString('base64url');
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${own}; font-src ${own}; img-src ${own} data:; base-uri 'none'; form-action 'none'`;
  return `<!DOCTYPE html>
<html lang="en">
  <head>
    <meta charset="UTF-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${target ? 'Conversation' : 'Needs You'}</title>
    <link rel="stylesheet" href="${dist}/webview.css">
  </head>
  <body>
    <div id="root" data-target="${encodeURIComponent(JSON.stringify(target))}"></div>
    <script nonce="${nonce}" src="${dist}/webview.js"></script>
  </body>
</html>`;
}
