import * as vscode from 'vscode';
import type { Agent } from '../../api/agents';
import { coalesce } from '../../base/coalesce';
import { Disposables } from '../../base/disposable';
import { errorCode, errorMessage, HailtreeError } from '../../base/errors';
import { oneLine } from '../../conversation/safe-text';
import type { HistoryClient } from '../../history/client';
import { ageOf, progressLabel, projectName, titleOf } from '../../history/labels';
import { parseSearch } from '../../history/search-terms';
import type { PastSession, SearchHit } from '../../history/types';
import type { Session } from '../../sessions/session';
import type { Host } from '../host';
import { inert } from '../inert';
import { despiteLateFocus } from '../quick-pick';

/** A session that has a transcript, whichever view it comes from. */
export type StoredSession = Pick<PastSession, 'sessionId' | 'title' | 'cwd' | 'transcript'> & {
  configDir: string | null;
};

/** What a command is called with from a row of any view. */
export interface SessionTarget {
  session?: PastSession | Session;
  agent?: Agent;
}

interface Picked {
  session: PastSession | SearchHit;
  /** The command of the item's button, if that was pressed. */
  button?: string;
}

interface Options {
  title: string;
  buttons?: boolean;
  /** Only the sessions that changed this file. */
  file?: string;
}

type Item = vscode.QuickPickItem & Partial<Picked>;

const LIMIT = 100;
const PLACEHOLDER = 'Type to search: words in any order, "a phrase", file:cart.ts, cmd:deploy, since:7d';
const BUTTONS = [
  { command: 'hailtree.resumeSession', tooltip: 'Resume Session', icon: 'debug-continue' },
  { command: 'hailtree.exportSession', tooltip: 'Export Session as Markdown', icon: 'export' },
];

/** The session that a command is for: that of the row, or else the one that the user finds. */
export async function sessionOf(
  host: Host,
  history: HistoryClient,
  target: SessionTarget | undefined,
  title: string,
): Promise<StoredSession> {
  const given = target?.session ?? (target?.agent && { ...target.agent, title: target.agent.name });
  if (!given) return (await pickPastSession(host, history, { title })).session;
  const { sessionId, transcript } = given;
  if (sessionId && transcript) return { ...given, sessionId, transcript };
  throw new HailtreeError('no-conversation', 'There is no conversation yet. It begins with the first prompt.');
}

/** Lists the newest sessions, and searches all of them as the user types. Backing out throws a CancellationError. */
export async function pickPastSession(host: Host, history: HistoryClient, options: Options): Promise<Picked> {
  const picked = await despiteLateFocus(() => search(host, history, options));
  if (!picked) throw new vscode.CancellationError();
  return picked;
}

async function search(
  host: Host,
  history: HistoryClient,
  { title, buttons, file }: Options,
): Promise<Picked | undefined> {
  const owned = new Disposables();
  const pick = owned.add(vscode.window.createQuickPick<Item>());
  Object.assign(pick, {
    title,
    placeholder: file ? 'Type words to narrow them down' : PLACEHOLDER,
    matchOnDetail: true,
  });
  const itemButtons = buttons
    ? BUTTONS.map(({ tooltip, icon }) => ({ tooltip, iconPath: new vscode.ThemeIcon(icon) }))
    : [];

  const itemsOf = (sessions: PastSession[]): Item[] =>
    sessions.slice(0, LIMIT).map((session) => ({ ...itemOf(host, session), buttons: itemButtons }));
  let shownFor: string | undefined;
  const update = coalesce(async () => {
    const text = pick.value;
    if (text === shownFor || owned.isDisposed) return;
    pick.busy = true;
    if (shownFor === undefined) await history.call('refresh');
    const found = await find(history, text, file);
    shownFor = text;
    const items =
      typeof found === 'string' ? note(inert(found), '') : [...itemsOf(found), ...footer(found.length, text, file)];
    Object.assign(pick, { title, busy: false, items });
  });

  try {
    return await new Promise<Picked | undefined>((resolve, reject) => {
      owned.add(
        history.onProgress((progress) => {
          pick.title = `${title} · ${progressLabel(progress)}`;
          if (pick.items.length === 0 && !pick.value && !file) pick.items = itemsOf(progress.newest);
        }),
      );
      pick.onDidChangeValue(() => update().catch(reject));
      pick.onDidAccept(() => {
        // Enter can come before the results of what was typed. It is meant for the first of those.
        const chosen = pick.value === (shownFor ?? '') ? pick.selectedItems[0] : undefined;
        update().then(() => {
          const session = (chosen ?? pick.items[0])?.session;
          if (session) resolve({ session });
        }, reject);
      });
      pick.onDidTriggerItemButton(({ item: { session }, button: { tooltip } }) => {
        if (session) resolve({ session, button: BUTTONS.find((button) => button.tooltip === tooltip)?.command });
      });
      pick.onDidHide(() => resolve(undefined));
      pick.show();
      update().catch(reject);
    });
  } finally {
    owned.dispose();
  }
}

/** A text says what is wrong with the search, which may be only half typed. */
async function find(history: HistoryClient, typed: string, file: string | undefined): Promise<PastSession[] | string> {
  try {
    const { terms, since } = parseSearch(typed, process.env, vscode.workspace.workspaceFolders?.[0]?.uri.fsPath);
    if (file) terms.unshift({ kind: 'edit', text: file });
    const query = { limit: LIMIT + 1, since };
    return await (terms.length > 0 ? history.call('search', terms, query) : history.call('sessions', query));
  } catch (error) {
    if (errorCode(error) === 'usage') return errorMessage(error);
    throw error;
  }
}

function itemOf(host: Host, session: PastSession | SearchHit): Item {
  const isLive = host.liveSession(session.sessionId) !== undefined;
  const facts = [isLive ? 'live' : ageOf(session), projectName(session.project), session.branch];
  return {
    session,
    label: inert(oneLine(titleOf(session), 56)),
    description: inert(facts.filter(Boolean).join(' · ')),
    detail: 'snippet' in session ? inert(session.snippet) : undefined,
    // The pick's own filter knows nothing of accents, or of the text that is not shown.
    alwaysShow: true,
  };
}

function footer(count: number, text: string, file: string | undefined): Item[] {
  if (count > LIMIT) return note('$(ellipsis) There are older sessions', 'Type more to narrow them down');
  if (count > 0) return [];
  if (text.trim()) return note('No session matches that', 'Tool output is not searched');
  return file
    ? note('No session has changed this file', 'Changes made by shell commands are not known')
    : note('There is no past session yet', '');
}

function note(label: string, description: string): Item[] {
  return [{ label, description, alwaysShow: true }];
}
