// A schedule's row below its agent.
import * as vscode from 'vscode';
import type { Schedule } from '../../api/schedules';
import { oneLine } from '../../conversation/safe-text';

/** The time comes first, so that a narrow side bar does not cut it. */
export function scheduleItem({ next, prompt, paused, problem }: Schedule): vscode.TreeItem {
  const color = problem ? new vscode.ThemeColor('charts.red') : undefined;
  return {
    label: next.replace(/^on | \(.*/g, ''),
    description: oneLine(prompt),
    iconPath: new vscode.ThemeIcon(problem ? 'error' : paused ? 'debug-pause' : 'calendar', color),
    contextValue: paused ? 'schedule paused' : 'schedule active',
  };
}

export function scheduleFacts({ id, when, next, prompt, problem }: Schedule): [string, string][] {
  return [
    ['Sends', prompt],
    ['When', when],
    ['Next', problem ?? next],
    ['Id', id],
  ];
}
