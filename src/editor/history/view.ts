import * as vscode from 'vscode';
import { coalesce } from '../../base/coalesce';
import { errorCode, errorMessage } from '../../base/errors';
import type { HistoryClient } from '../../history/client';
import { progressLabel } from '../../history/labels';
import type { Host } from '../host';
import { onDidChangeSettings } from '../settings';
import { noteArchive, offerArchive } from './archive';
import { HistoryTree } from './tree';

const VIEW = 'hailtree.history';
/** Ages are shown in minutes, and a deleted transcript gives no other sign. */
const TICK_MS = 60_000;
/** Sessions change state in bursts. */
const SETTLE_MS = 1000;
/** Less than this is read before anybody could read a message about it. */
const NOTICEABLE_BYTES = 50_000_000;

/** The view does nothing while it is out of sight: no thread runs and no transcript is looked at. */
export function registerHistoryView(host: Host, history: HistoryClient): void {
  const tree = host.own(new HistoryTree(host, history));
  const view = host.own(vscode.window.createTreeView(VIEW, { treeDataProvider: tree, showCollapseAll: true }));

  let [isRefreshing, isLoaded] = [false, false];
  const refresh = coalesce(async () => {
    isRefreshing = true;
    try {
      await history.call('refresh');
      await tree.load();
      view.message = undefined;
      host.setContext('hailtree.historyLoaded', (isLoaded = true));
      noteArchive(host);
      if (!tree.isEmpty) host.background('Offering the archive', offerArchive(host, history));
    } catch (error) {
      // A change of settings ends the thread, and asks for another refresh.
      if (errorCode(error) !== 'history-closed') view.message = `History cannot be read. ${errorMessage(error)}`;
    } finally {
      isRefreshing = false;
    }
  });
  const refreshVisibly = (): Thenable<void> => vscode.window.withProgress({ location: { viewId: VIEW } }, refresh);
  host.own(
    history.onProgress((progress) => {
      if (isRefreshing && progress.total > NOTICEABLE_BYTES) view.message = progressLabel(progress);
      if (!isLoaded && progress.newest.length > 0) tree.showSoFar(progress.newest);
    }),
  );

  let timer: NodeJS.Timeout | undefined;
  let dueAt = Infinity;
  const refreshWithin = (delayMs: number): void => {
    if (!view.visible || Date.now() + delayMs >= dueAt) return;
    clearTimeout(timer);
    dueAt = Date.now() + delayMs;
    timer = setTimeout(() => {
      dueAt = Infinity;
      if (view.visible) void (delayMs === 0 ? refreshVisibly() : refresh()).then(() => refreshWithin(TICK_MS));
    }, delayMs);
  };
  host.own({ dispose: () => clearTimeout(timer) });

  let turns = '';
  host.own(
    host.sessions.onDidChange((sessions) => {
      const now = sessions.map(({ sessionId, pid, state, title }) => `${sessionId} ${pid} ${state} ${title}`).join();
      if (now !== turns) refreshWithin(SETTLE_MS);
      turns = now;
    }),
  );
  host.own(view.onDidChangeVisibility(() => refreshWithin(0)));
  host.own(onDidChangeSettings(['configDirs'], () => refreshWithin(0)));
  host.command('hailtree.refreshHistory', refreshVisibly);
  refreshWithin(0);
}
