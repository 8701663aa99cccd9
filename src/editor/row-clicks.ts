import * as vscode from 'vscode';
import type { Disposable } from '../base/disposable';

/** How long after its row has gone a click may still arrive. */
const GRACE_MS = 10_000;

interface Click {
  id: string;
  command: vscode.Command;
  registration: Disposable;
  goneAt?: number;
}

let count = 0;

/**
 * Gives each row a command of its own, without arguments. VS Code drops a command's arguments as soon as the row is
 * redrawn, so a click that crosses a redraw would end in "Actual command not found".
 */
export class RowClicks implements Disposable {
  private readonly byRow = new Map<string, Click>();

  /** A command that runs `command`, or whichever was given last for this row. */
  commandFor(rowId: string, command: vscode.Command): vscode.Command {
    const click = this.byRow.get(rowId) ?? register(command);
    click.command = command;
    this.byRow.set(rowId, click);
    return { command: click.id, title: command.title };
  }

  /** Lets go of the commands of rows that have not been among `rowIds` for a while. */
  retain(rowIds: Set<string>): void {
    const now = performance.now();
    for (const [rowId, click] of this.byRow) {
      click.goneAt = rowIds.has(rowId) ? undefined : (click.goneAt ?? now);
      if (now - (click.goneAt ?? now) < GRACE_MS) continue;
      click.registration.dispose();
      this.byRow.delete(rowId);
    }
  }

  dispose(): void {
    for (const { registration } of this.byRow.values()) registration.dispose();
    this.byRow.clear();
  }
}

function register(command: vscode.Command): Click {
  // The underscore keeps it out of the list of keyboard shortcuts.
  const id = `_hailtree.row.${++count}`;
  const run = (): Thenable<unknown> =>
    vscode.commands.executeCommand(click.command.command, ...((click.command.arguments ?? []) as unknown[]));
  const click: Click = { id, command, registration: vscode.commands.registerCommand(id, run) };
  return click;
}
