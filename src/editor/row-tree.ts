import * as vscode from 'vscode';
import type { Disposable } from '../base/disposable';
import { RowClicks } from './row-clicks';

/** Plain data. All that is shown of a row has to follow from its own fields, since they tell when it has changed. */
export interface TreeRow<Row> {
  /** Stays the same for as long as the row stands for the same thing, which keeps its selection and expansion. */
  id: string;
  children: Row[];
}

/** VS Code shows a first change at once, but holds back later ones until there has been none for 200 ms. */
const MIN_GAP_MS = 205;

/**
 * Shows rows in a tree view, and redraws only those that changed. While VS Code redraws a row it forgets all rows
 * below it: their hovers close, and a command from their menus arrives without its row.
 */
export abstract class RowTree<Row extends TreeRow<Row>> implements vscode.TreeDataProvider<Row>, Disposable {
  private readonly changed = new vscode.EventEmitter<Row[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly clicks = new RowClicks();
  private roots: Row[] = [];
  private firedAt = -Infinity;
  private timer: NodeJS.Timeout | undefined;

  protected abstract build(): Row[];
  protected abstract itemOf(row: Row): vscode.TreeItem;
  protected abstract tooltipOf(row: Row): vscode.TreeItem['tooltip'];

  update(): void {
    this.timer ??= setTimeout(() => this.redraw(), Math.max(0, this.firedAt + MIN_GAP_MS - performance.now()));
  }

  /** For rows that tell the time. */
  redrawWhileVisible(view: vscode.TreeView<Row>, everyMs: number): Disposable {
    const ticker = setInterval(() => view.visible && this.update(), everyMs);
    return vscode.Disposable.from(
      view.onDidChangeVisibility(() => this.update()),
      { dispose: () => clearInterval(ticker) },
    );
  }

  getChildren(row?: Row): Row[] | Promise<Row[]> {
    return row?.children ?? this.roots;
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const { command, ...item } = this.itemOf(row);
    return { ...item, id: row.id, command: command && this.clicks.commandFor(row.id, command) };
  }

  resolveTreeItem(item: vscode.TreeItem, row: Row): vscode.TreeItem {
    return { ...item, tooltip: this.tooltipOf(row) };
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.clicks.dispose();
    this.changed.dispose();
  }

  private redraw(): void {
    this.timer = undefined;
    const earlier = this.roots;
    const stale: Row[] = [];
    this.roots = merge(earlier, this.build(), stale);
    const isSameOrder = isSameList(earlier, this.roots);
    if (isSameOrder && stale.length === 0) return;
    this.clicks.retain(new Set(idsOf(this.roots)));
    this.changed.fire(isSameOrder ? stale : undefined);
    this.firedAt = performance.now();
  }
}

/** VS Code knows a row by its object, so a row that stays is updated in place. The changed ones go into `stale`. */
function merge<Row extends TreeRow<Row>>(earlier: Row[], latest: Row[], stale: Row[]): Row[] {
  const byId = new Map(earlier.map((row) => [row.id, row]));
  return latest.map((row) => {
    const kept = byId.get(row.id);
    if (!kept) return row;
    const children = merge(kept.children, row.children, stale);
    if (!isSameList(kept.children, children) || fingerprint(kept) !== fingerprint(row)) stale.push(kept);
    return Object.assign(kept, row, { children });
  });
}

function fingerprint(row: object): string {
  return JSON.stringify({ ...row, children: undefined });
}

function isSameList<Row>(a: Row[], b: Row[]): boolean {
  return a.length === b.length && a.every((row, index) => row === b[index]);
}

function idsOf<Row extends TreeRow<Row>>(rows: Row[]): string[] {
  return rows.flatMap(({ id, children }) => [id, ...idsOf(children)]);
}
