import path from 'node:path';
import * as vscode from 'vscode';
import { abbreviateHome } from '../../base/paths';
import type { Tokens } from '../../conversation/events';
import { cacheHitRate, counted, formatCount, formatUsd, totalTokens } from '../../conversation/labels';
import { oneLine } from '../../conversation/safe-text';
import type { HistoryClient } from '../../history/client';
import { ageOf, dayLabel, localDay, projectName, titleOf } from '../../history/labels';
import type { CountedSession, PastSession, Project } from '../../history/types';
import type { Host } from '../host';
import { factList, literal, markdown } from '../hover';
import { RowTree, type TreeRow } from '../row-tree';

/** Tokens are known only once all sessions are. */
type Listed = PastSession & Partial<CountedSession>;

interface Row extends TreeRow<Row> {
  label: string;
  description?: string;
  icon: string;
  /** Only a row that can be opened has this. */
  isOpen?: boolean;
  project?: Project;
  session?: Listed;
  olderIn?: Project;
}

/** A project's sessions are fetched when it is first opened, this many at a time. */
const PAGE = 200;
const OPEN_DAYS = 2;
const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

/** Projects, their days, and the sessions of each. */
export class HistoryTree extends RowTree<Row> {
  private projects: Project[] = [];
  private readonly limits = new Map<string | null, number>();
  private readonly fetched = new Map<string | null, Listed[]>();

  constructor(
    private readonly host: Host,
    private readonly history: HistoryClient,
  ) {
    super();
    host.command('hailtree.showOlderSessions', async (folder: string | null) => {
      this.limits.set(folder, this.limitOf(folder) + PAGE);
      await this.fetch(folder);
      this.update();
    });
  }

  /** Reads the projects from the index again, and the sessions of those that have been opened. */
  async load(): Promise<void> {
    const projects = await this.history.call('projects');
    await Promise.all([...this.fetched.keys()].map((folder) => this.fetch(folder)));
    this.projects = projects;
    this.update();
  }

  get isEmpty(): boolean {
    return this.projects.length === 0;
  }

  /** For while the index is first built. */
  showSoFar(newest: PastSession[]): void {
    const folders = [...new Set(newest.map(({ project }) => project))];
    for (const folder of folders)
      this.fetched.set(
        folder,
        newest.filter(({ project }) => project === folder),
      );
    this.projects = folders.map((folder) => ({ folder, sessions: this.fetched.get(folder)?.length ?? 0 }));
    this.update();
  }

  override async getChildren(row?: Row): Promise<Row[]> {
    if (row?.project && row.children.length === 0) {
      await this.fetch(row.project.folder);
      row.children = this.dayRows(row.project);
    }
    return super.getChildren(row);
  }

  /** The projects of this window come first, and the first of all is open. */
  protected build(): Row[] {
    const open = vscode.workspace.workspaceFolders?.map(({ uri }) => uri.fsPath) ?? [];
    const isHere = ({ folder }: Project): boolean =>
      open.some((each) => !!folder && path.relative(each, folder) === '');
    return this.projects
      .toSorted((a, b) => Number(isHere(b)) - Number(isHere(a)))
      .map((project, index) => this.projectRow(project, index === 0));
  }

  protected itemOf(row: Row): vscode.TreeItem {
    return {
      label: row.label,
      description: row.description,
      iconPath: new vscode.ThemeIcon(row.icon),
      collapsibleState: row.isOpen === undefined ? None : row.isOpen ? Expanded : Collapsed,
      contextValue: row.session && 'past',
      command: commandOf(row),
    };
  }

  protected tooltipOf({ session, project }: Row): vscode.TreeItem['tooltip'] {
    if (!project) return session && sessionTooltip(session);
    const { sessions, folder } = project;
    return `${counted(sessions, 'session')}${folder ? ` in ${oneLine(folder, 400)}` : ''}`;
  }

  private limitOf(folder: string | null): number {
    return this.limits.get(folder) ?? PAGE;
  }

  private async fetch(folder: string | null): Promise<void> {
    this.fetched.set(folder, await this.history.call('sessions', { project: folder, limit: this.limitOf(folder) }));
  }

  private projectRow(project: Project, isOpen: boolean): Row {
    const { folder, sessions } = project;
    const parent = folder && path.isAbsolute(folder) && abbreviateHome(path.dirname(folder), process.env);
    return {
      id: `project ${folder}`,
      label: projectName(folder),
      description: parent ? `${sessions} · ${oneLine(parent)}` : `${sessions}`,
      icon: 'folder-library',
      isOpen,
      project,
      children: this.dayRows(project),
    };
  }

  private dayRows(project: Project): Row[] {
    const { folder } = project;
    const sessions = this.fetched.get(folder);
    if (!sessions) return [];
    const days = new Map<string, Row>();
    for (const session of sessions) {
      const day = new Date(session.modified);
      const id = `day ${localDay(day)} ${folder}`;
      const isOpen = days.size < OPEN_DAYS;
      // Without an icon here, VS Code draws the sessions further left than their day.
      const row = days.get(id) ?? { id, label: dayLabel(day), icon: 'calendar', isOpen, children: [] };
      days.set(id, row);
      row.children.push(this.sessionRow(session));
      row.description = `${row.children.length}`;
    }
    const older = {
      id: `older ${folder}`,
      label: 'Show older sessions',
      icon: 'ellipsis',
      olderIn: project,
      children: [],
    };
    return [...days.values(), ...(project.sessions > this.limitOf(folder) ? [older] : [])];
  }

  private sessionRow(session: Listed): Row {
    const isLive = this.host.liveSession(session.sessionId) !== undefined;
    const facts = [
      isLive ? 'live' : ageOf(session),
      session.branch,
      session.tokens && `${formatCount(totalTokens(session.tokens))} tokens`,
    ];
    return {
      id: `session ${session.transcript}`,
      // A long title would push the description out of the view.
      label: oneLine(titleOf(session), 40),
      description: oneLine(facts.filter(Boolean).join(' · ')),
      icon: isLive ? 'pulse' : session.kept ? 'archive' : 'comment',
      session,
      children: [],
    };
  }
}

function commandOf({ session, olderIn }: Row): vscode.Command | undefined {
  if (session) return { command: 'hailtree.openTranscript', title: 'Open Transcript', arguments: [{ session }] };
  return (
    olderIn && { command: 'hailtree.showOlderSessions', title: 'Show Older Sessions', arguments: [olderIn.folder] }
  );
}

function sessionTooltip(session: Listed): vscode.MarkdownString {
  const { cwd, branch, modified, tokens, costUsd, sessionId, kept } = session;
  const when = new Date(modified).toLocaleString(vscode.env.language, { dateStyle: 'medium', timeStyle: 'short' });
  return markdown([
    `**${literal(titleOf(session))}**`,
    factList([
      ['Last active', when],
      ['Folder', cwd && abbreviateHome(cwd, process.env)],
      ['Branch', branch],
      ['Session', sessionId],
      ['Kept', kept ? 'by Hailtree, after Claude Code deleted it' : null],
    ]),
    tokens ? tokenList(tokens, costUsd) : '',
  ]);
}

function tokenList(tokens: Tokens, costUsd: number | null): string {
  const count = (number: number): string => number.toLocaleString(vscode.env.language);
  const hitRate = cacheHitRate(tokens);
  return factList([
    ['Input', `${count(tokens.input)} tokens`],
    ['Output', `${count(tokens.output)} tokens`],
    ['Cache write', `${count(tokens.cacheCreation)} tokens`],
    [
      'Cache read',
      `${count(tokens.cacheRead)} tokens${hitRate ? ` (${Math.round(hitRate * 100)}% of all input)` : ''}`,
    ],
    ['Cost', costUsd === null ? null : `${formatUsd(costUsd)}, as reported by Claude Code`],
  ]);
}
