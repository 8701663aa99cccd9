import path from 'node:path';
import * as vscode from 'vscode';
import { Disposables } from '../../base/disposable';
import { readSmallFile } from '../../base/small-files';
import { toolDetail } from '../../claude/tools';
import { editOf, editSides } from '../../conversation/edits';
import { oneLine } from '../../conversation/safe-text';
import { inert } from '../inert';
import { resolveWritten } from './open-file';

const SCHEME = 'hailtree-edit';

/** Shows edits in VS Code's diff editor. Their two sides are kept in memory for as long as they are open. */
export class DiffDocuments extends Disposables {
  private readonly texts = new Map<string, string>();

  constructor() {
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
    { tool, input, applied }: { tool: string; input: Record<string, unknown>; applied: boolean },
    cwd: string | undefined,
    viewColumn: vscode.ViewColumn,
  ): Promise<void> {
    const edit = editOf({ input, detail: toolDetail(tool, input) });
    if (!edit) return;
    const file = resolveWritten(edit.file, cwd);
    const { before, after, isExcerpt } = editSides(edit, readSmallFile(file), applied);
    const [left, right] = [before, after].map((text) => {
      const query = crypto.randomUUID();
      this.texts.set(query, text);
      return vscode.Uri.file(file).with({ scheme: SCHEME, query });
    });
    const title = `${inert(oneLine(path.basename(file)))} (${applied ? 'edit' : 'proposed edit'}${isExcerpt ? ', excerpt' : ''})`;
    await vscode.commands.executeCommand('vscode.diff', left, right, title, { viewColumn });
  }
}
