import path from 'node:path';
import * as vscode from 'vscode';
import { Disposables } from '../../base/disposable';
import { readSmallFile } from '../../base/small-files';
import { readReplaced } from '../../claude/replaced-file';
import { toolDetail } from '../../claude/tools';
import { editOf, editSides } from '../../conversation/edits';
import { machineOfPath } from '../../conversation/machines';
import { oneLine } from '../../conversation/safe-text';
import type { FromPage } from '../../webview/messages';
import type { Host } from '../host';
import { inert } from '../inert';
import { readRemote, remotePath } from '../machines/files';
import { resolveWritten } from './open-file';

const SCHEME = 'hailtree-edit';

/** Shows edits in VS Code's diff editor. Their two sides are kept in memory for as long as they are open. */
export class DiffDocuments extends Disposables {
  private readonly texts = new Map<string, string>();

  constructor(private readonly host: Host) {
    super();
    const provideTextDocumentContent = (uri: vscode.Uri): string | undefined => this.texts.get(uri.query);
    this.add(vscode.workspace.registerTextDocumentContentProvider(SCHEME, { provideTextDocumentContent }));
    this.add(
      vscode.workspace.onDidCloseTextDocument(({ uri, isClosed }) => {
        if (uri.scheme === SCHEME && isClosed) this.texts.delete(uri.query);
      }),
    );
  }

  async show(
    { tool, input, replaced, applied }: Extract<FromPage, { type: 'open-diff' }>,
    cwd: string | undefined,
    viewColumn: vscode.ViewColumn,
  ): Promise<void> {
    const call = { input, detail: toolDetail(tool, input) };
    const there = machineOfPath(cwd) ? cwd : undefined;
    // A call that was not carried out has no result to tell what it would have replaced.
    const edit = editOf({
      ...call,
      replaced:
        replaced ?? (applied ? undefined : there ? { unseen: 'unknown' } : readReplaced({ ...call, cwd: cwd ?? null })),
    });
    if (!edit) return;
    const file = there ? remotePath(there, edit.file) : resolveWritten(edit.file, cwd);
    const read = async (): Promise<string | undefined> =>
      there ? readRemote(this.host, file).then(String, () => undefined) : readSmallFile(file);
    const { before, after, isExcerpt } = editSides(edit, edit.replacesFile ? undefined : await read(), applied);
    const [left, right] = [before, after].map((text) => {
      const query = crypto.randomUUID();
      this.texts.set(query, text);
      return vscode.Uri.file(file).with({ scheme: SCHEME, query });
    });
    const title = `${inert(oneLine(path.basename(file)))} (${applied ? 'edit' : 'proposed edit'}${isExcerpt ? ', excerpt' : ''})`;
    await vscode.commands.executeCommand('vscode.diff', left, right, title, { viewColumn });
  }
}
