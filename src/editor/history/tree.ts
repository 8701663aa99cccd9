import path from 'node:path';
import * as vscode from 'vscode';
import { abbreviateHome } from '../../base/paths';
import { cacheHitRate, formatCount, formatUsd, totalTokens } from '../../conversation/labels';
import { oneLine } from '../../conversation/safe-text';
import type { HistoryClient } from '../../history/client';
import { ageOf, dayLabel, localDay, projectName, titleOf } from '../../history/labels';
import type { CountedSession, Project } from '../../history/types';
import type { Host } from '../host';
import { factList, literal, markdown } from '../hover';

type Row =
  | { project: Project; isOpen: boolean }
  | { day: Date; cwd: string | null; sessions: CountedSession[]; isOpen: boolean }
  | { session: CountedSession }
  | { olderIn: Project };

/** A project's sessions are fetched when it is opened, this many at a time. */
const PAGE = 200;
const OPEN_DAYS = 2;
const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

/** Projects, their days, and the sessions of each. */
export class HistoryTree implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  private projects: Project[] = [];
  private readonly limits = new Map<string | null, number>();

  constructor(
    private readonly host: Host,
    private readonly history: HistoryClient,
  ) {
    host.command('hailtree.showOlderSessions', (cwd: string | null) => {
      this.limits.set(cwd, (this.limits.get(cwd) ?? PAGE) + PAGE);
      this.changed.fire();
    });
  }

  show(projects: Project[]): void {
    this.projects = projects;
    this.changed.fire();
  }

  async getChildren(row?: Row): Promise<Row[]> {
    if (!row) return this.projectRows();
    if ('project' in row) return this.dayRows(row.project);
    return 'day' in row ? row.sessions.map((session) => ({ session })) : [];
  }

  getTreeItem(row: Row): vscode.TreeItem {
    if ('session' in row) return this.sessionItem(row.session);
    if ('project' in row) return this.projectItem(row.project, row.isOpen);
    if ('day' in row) {
      const item = new vscode.TreeItem(dayLabel(row.day), row.isOpen ? Expanded : Collapsed);
      // Without an icon here, VS Code draws the sessions further left than their day.
      item.iconPath = new vscode.ThemeIcon('calendar');
      return Object.assign(item, { id: `day ${localDay(row.day)} ${row.cwd}`, description: `${row.sessions.length}` });
    }
    const { cwd } = row.olderIn;
    const command = { command: 'hailtree.showOlderSessions', title: 'Show Older Sessions', arguments: [cwd] };
    return { id: `older ${cwd}`, label: 'Show older sessions', iconPath: new vscode.ThemeIcon('ellipsis'), command };
  }

  resolveTreeItem(item: vscode.TreeItem, row: Row): vscode.TreeItem {
    return 'session' in row ? Object.assign(item, { tooltip: tooltipOf(row.session) }) : item;
  }

  dispose(): void {
    this.changed.dispose();
  }

  /** The projects of this window come first, and the first of all is open. */
  private projectRows(): Row[] {
    const open = vscode.workspace.workspaceFolders?.map(({ uri }) => uri.fsPath) ?? [];
    const isHere = ({ cwd }: Project): boolean => open.some((folder) => !!cwd && path.relative(folder, cwd) === '');
    return this.projects
      .toSorted((a, b) => Number(isHere(b)) - Number(isHere(a)))
      .map((project, index) => ({ project, isOpen: index === 0 }));
  }

  private async dayRows(project: Project): Promise<Row[]> {
    const { cwd } = project;
    const limit = this.limits.get(cwd) ?? PAGE;
    const days = new Map<string, Extract<Row, { day: Date }>>();
    for (const session of await this.history.call('sessions', { cwd, limit })) {
      const day = new Date(session.modified);
      const row = days.get(localDay(day)) ?? { day, cwd, sessions: [], isOpen: days.size < OPEN_DAYS };
      days.set(localDay(day), row);
      row.sessions.push(session);
    }
    return [...days.values(), ...(project.sessions > limit ? [{ olderIn: project }] : [])];
  }

  private projectItem({ cwd, sessions }: Project, isOpen: boolean): vscode.TreeItem {
    const parent = cwd && path.isAbsolute(cwd) && abbreviateHome(path.dirname(cwd), process.env);
    return {
      id: `project ${cwd}`,
      label: projectName(cwd),
      description: parent ? `${sessions} · ${oneLine(parent)}` : `${sessions}`,
      tooltip: `${sessions === 1 ? '1 session' : `${sessions} sessions`}${cwd ? ` in ${oneLine(cwd, 400)}` : ''}`,
      iconPath: new vscode.ThemeIcon('folder-library'),
      collapsibleState: isOpen ? Expanded : Collapsed,
    };
  }

  private sessionItem(session: CountedSession): vscode.TreeItem {
    const isLive = this.host.sessions.value.some(({ sessionId }) => sessionId === session.sessionId);
    const facts = [
      isLive ? 'live' : ageOf(session),
      session.branch,
      `${formatCount(totalTokens(session.tokens))} tokens`,
    ];
    return {
      id: `session ${session.transcript}`,
      // A long title would push the description out of the view.
      label: oneLine(titleOf(session), 40),
      description: oneLine(facts.filter(Boolean).join(' · ')),
      iconPath: new vscode.ThemeIcon(isLive ? 'pulse' : 'comment'),
      contextValue: 'past',
      command: { command: 'hailtree.openTranscript', title: 'Open Transcript', arguments: [{ session }] },
    };
  }
}

function tooltipOf(session: CountedSession): vscode.MarkdownString {
  const { cwd, branch, modified, tokens, costUsd, sessionId } = session;
  const count = (number: number): string => number.toLocaleString(vscode.env.language);
  const hitRate = cacheHitRate(tokens);
  const when = new Date(modified).toLocaleString(vscode.env.language, { dateStyle: 'medium', timeStyle: 'short' });
  return markdown([
    `**${literal(titleOf(session))}**`,
    factList([
      ['Last active', when],
      ['Folder', cwd && abbreviateHome(cwd, process.env)],
      ['Branch', branch],
      ['Session', sessionId],
    ]),
    factList([
      ['Input', `${count(tokens.input)} tokens`],
      ['Output', `${count(tokens.output)} tokens`],
      ['Cache write', `${count(tokens.cacheCreation)} tokens`],
      [
        'Cache read',
        `${count(tokens.cacheRead)} tokens${hitRate ? ` (${Math.round(hitRate * 100)}% of all input)` : ''}`,
      ],
      ['Cost', costUsd === null ? null : `${formatUsd(costUsd)}, as reported by Claude Code`],
    ]),
  ]);
}
