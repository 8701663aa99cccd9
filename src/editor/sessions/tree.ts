import * as vscode from 'vscode';
import type { Disposable } from '../../base/disposable';
import { decorationUri } from './decorations';
import type { Row } from './rows';
import { tooltipOf } from './tooltip';

/** VS Code shows a first change at once, but holds back later ones until there has been none for 200 ms. */
const MIN_GAP_MS = 205;

const COLORS = { red: 'charts.red', yellow: 'charts.yellow', green: 'charts.green', grey: 'disabledForeground' };

/** Shows rows in a tree view, and redraws only those that changed, so that hovers and menus on the others stay open. */
export class SessionTree implements vscode.TreeDataProvider<Row>, Disposable {
  private readonly changed = new vscode.EventEmitter<Row[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private roots: Row[] = [];
  private firedAt = -Infinity;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly build: () => Row[]) {}

  update(): void {
    this.timer ??= setTimeout(() => this.redraw(), Math.max(0, this.firedAt + MIN_GAP_MS - performance.now()));
  }

  getChildren(row?: Row): Row[] {
    return row?.children ?? this.roots;
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    return {
      id: row.id,
      label: row.label,
      description: row.description,
      iconPath: new vscode.ThemeIcon(row.icon, row.color && new vscode.ThemeColor(COLORS[row.color])),
      contextValue: row.contextValue,
      resourceUri: row.mark && decorationUri(row.mark),
      collapsibleState: row.children.length === 0 ? None : row.isCollapsed ? Collapsed : Expanded,
      command: commandOf(row),
      accessibilityInformation: { label: `${row.label}, ${row.description.replaceAll(' · ', ', ')}` },
    };
  }

  resolveTreeItem(item: vscode.TreeItem, row: Row): vscode.TreeItem {
    return { ...item, tooltip: tooltipOf(row) };
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.changed.dispose();
  }

  private redraw(): void {
    this.timer = undefined;
    const earlier = this.roots;
    const stale: Row[] = [];
    this.roots = merge(earlier, this.build(), stale);
    const isSameOrder = isSameList(earlier, this.roots);
    if (isSameOrder && stale.length === 0) return;
    this.changed.fire(isSameOrder ? stale : undefined);
    this.firedAt = performance.now();
  }
}

/** VS Code knows a row by its object, so a row that stays is updated in place. The changed ones go into `stale`. */
function merge(earlier: Row[], latest: Row[], stale: Row[]): Row[] {
  const byId = new Map(earlier.map((row) => [row.id, row]));
  return latest.map((row) => {
    const kept = byId.get(row.id);
    if (!kept) return row;
    const children = merge(kept.children, row.children, stale);
    if (!isSameList(kept.children, children) || fingerprint(kept) !== fingerprint(row)) stale.push(kept);
    return Object.assign(kept, row, { children });
  });
}

function fingerprint(row: Row): string {
  return JSON.stringify({ ...row, children: undefined });
}

function isSameList(a: Row[], b: Row[]): boolean {
  return a.length === b.length && a.every((row, index) => row === b[index]);
}

function commandOf(row: Row): vscode.Command | undefined {
  if (row.session) return { command: 'hailtree.goToSession', title: 'Go to Session', arguments: [row] };
  if (!row.subagent) return undefined;
  const { id, transcript, cwd } = row.subagent;
  const session = { sessionId: `agent-${id}`, transcript, title: row.label, cwd };
  return { command: 'hailtree.openTranscript', title: 'Open Transcript', arguments: [{ session }] };
}
