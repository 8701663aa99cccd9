import * as vscode from 'vscode';
import { abbreviateHome } from '../../base/paths';
import { outageDetail } from '../../client/machine-labels';
import { formatCount } from '../../conversation/labels';
import { wordsFor } from '../../conversation/state';
import { sessionName, stateText } from '../../sessions/labels';
import type { Session, SessionOrigin } from '../../sessions/session';
import { HOW_TO_WAKE } from '../../sessions/wake';
import { factList, literal, markdown } from '../hover';
import { workFacts } from '../work-line';
import { needsItsTerminal, type Row } from './rows';

const ORIGINS: Record<SessionOrigin, string> = {
  terminal: 'a terminal',
  editor: 'Anthropic’s extension',
  desktop: 'Claude Desktop',
  background: 'Claude Code’s daemon, in the background',
  agent: 'a Hailtree agent',
  headless: 'another program',
};

export function tooltipOf(row: Row): vscode.MarkdownString {
  const { label, session, subagent, folder, machine, contextValue, isWork } = row;
  if (machine) {
    const facts = factList([
      ['ssh', machine.ssh],
      ['Hailtree', machine.version],
    ]);
    return markdown([`**${literal(label)}**`, !machine.reachable && literal(outageDetail(machine)), facts]);
  }
  if (session && isWork) return markdown([factList(workFacts(session)), 'Click to review.']);
  if (session) return sessionTooltip(session, contextValue.includes('answerable'));
  if (!subagent) return markdown([literal(folder ? shortPath(folder) : label)]);
  return markdown([
    `**${literal(subagent.description ?? label)}**`,
    factList([
      ['Subagent', subagent.type],
      ['Last', subagent.preview],
    ]),
  ]);
}

function sessionTooltip(session: Session, isAnswerable: boolean): vscode.MarkdownString {
  const { state, reason, since, cwd, repo, worktree, contextTokens, openTool } = session;
  const doing = reason ? wordsFor(reason).waiting : state === 'working' ? 'Working' : 'Idle';
  return markdown([
    `**${literal(sessionName(session))}**`,
    since ? `${doing} since ${clockTime(new Date(since))}` : doing,
    session.hint ? literal(session.hint) : false,
    adviceFor(session),
    factList([
      ['Machine', session.machine],
      ['Title', session.agent && session.title],
      openTool ? ['Tool call', openTool] : ['Last said', session.preview],
      ['Folder', cwd && shortPath(cwd)],
      ['Worktree of', worktree && repo && shortPath(repo)],
      ['Branch', session.branch],
      ...workFacts(session),
      ['Model', session.model],
      ['Context', contextTokens === null ? null : `${formatCount(contextTokens)} tokens`],
      ['Run by', ORIGINS[session.origin] + (session.pid ? `, process ${session.pid}` : '')],
    ]),
    session.snoozed && 'Snoozed until its state changes.',
    needsItsTerminal(session, isAnswerable) &&
      'It has to be answered in its terminal. After **Hailtree: Install Hook**, most requests can be answered here.',
    session.source === 'transcript' &&
      !session.hint &&
      '_The state is inferred from the transcript, where a permission prompt looks like work._',
  ]);
}

function adviceFor(session: Session): string | false {
  if (session.limitedUntil) return `It is ${stateText(session)}, and then goes on by itself.`;
  if (session.reason === 'suspended') return HOW_TO_WAKE;
  return session.reason === 'unknown' && !session.configDir && '**Hailtree: Add Account…** adds one.';
}

function clockTime(time: Date): string {
  const isToday = time.toDateString() === new Date().toDateString();
  return time.toLocaleString(vscode.env.language, { timeStyle: 'short', dateStyle: isToday ? undefined : 'medium' });
}

function shortPath(folder: string): string {
  return abbreviateHome(folder, process.env);
}
