import * as vscode from 'vscode';
import { counted } from '../../conversation/labels';
import { machineOfPath } from '../../conversation/machines';
import { oneLine } from '../../conversation/safe-text';
import type { Host } from '../host';
import { inert } from '../inert';
import { remotePath, remoteUri } from '../machines/files';
import { Comments, type ShownComment } from './comments';
import { fileOf, ReviewDocuments, sideOf } from './documents';
import { closeReview, openReview, type ReviewTarget } from './open';
import { addressees, commentsFor, discardComments, isInFront, pickAddressee, sendComments } from './send';

const HINT_MS = 10_000;

export function registerReview(host: Host): void {
  new ReviewDocuments(host);
  const comments = new Comments(host);

  host.command('hailtree.showChanges', async (row?: ReviewTarget) => {
    const sides = await openReview(host, row);
    comments.moveTo(sides);
    if (sides.length > 0 && comments.unsent.value.length === 0)
      vscode.window.setStatusBarMessage('$(comment) To comment, point at a line and click its +', HINT_MS);
  });
  host.runner.on('agent/deleted', ({ name }) =>
    host.background('Closing a review', closeReview({ target: name, name, isAgent: true })),
  );
  host.command('hailtree.openReviewedFile', async (uri?: vscode.Uri) => {
    const editor = vscode.window.activeTextEditor;
    const side = editor && sideOf(uri ?? editor.document.uri);
    const own = editor && fileOf(uri ?? editor.document.uri);
    const file =
      side && machineOfPath(side.checkout)
        ? remoteUri(remotePath(side.checkout, side.path))
        : own && vscode.Uri.file(own);
    if (file) await vscode.window.showTextDocument(file, { selection: editor?.selection });
  });

  host.command('hailtree.addComment', (reply: vscode.CommentReply) => comments.add(reply));
  host.command('hailtree.addAndSendComment', async (reply: vscode.CommentReply) => {
    const added = await comments.add(reply);
    if (added) await sendComments(host, comments, added.side);
  });
  host.command('hailtree.editComment', (shown: ShownComment) => comments.edit(shown));
  host.command('hailtree.saveComment', (shown: ShownComment) => comments.endEdit(shown, true));
  host.command('hailtree.cancelCommentEdit', (shown: ShownComment) => comments.endEdit(shown, false));
  host.command('hailtree.deleteComment', (shown: ShownComment) => comments.remove([shown]));
  host.command('hailtree.sendComments', async (thread?: Partial<vscode.CommentThread>) =>
    sendComments(host, comments, (thread?.uri && sideOf(thread.uri)) ?? (await pickAddressee(comments))),
  );
  host.command('hailtree.discardComments', async () => discardComments(comments, await pickAddressee(comments)));
  offerToSend(host, comments);
}

/** A button in the review's title bar, and one in the status bar, which stays when the review is closed. */
function offerToSend(host: Host, comments: Comments): void {
  let item: vscode.StatusBarItem | undefined;
  const update = (): void => {
    const authors = addressees(comments);
    const [first] = authors;
    if (!first && !item) return;
    host.setContext('hailtree.comments', !first ? false : isInFront(first) ? 'inFront' : 'elsewhere');
    item ??= host.own(vscode.window.createStatusBarItem('hailtree.comments', vscode.StatusBarAlignment.Left));
    if (!first) return item.hide();
    const count = counted(authors.flatMap((author) => commentsFor(comments, author)).length, 'comment');
    item.name = 'Hailtree: Unsent Comments';
    item.text = `$(send) Send ${count}${authors.length > 1 ? '…' : ` to ${inert(oneLine(first.name, 24))}`}`;
    item.command = 'hailtree.sendComments';
    item.show();
  };
  comments.unsent.onDidChange(update);
  host.own(vscode.window.tabGroups.onDidChangeTabs(update));
  host.own(vscode.window.tabGroups.onDidChangeTabGroups(update));
  update();
}
