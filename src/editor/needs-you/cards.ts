// What a card shows, as plain data.
import type { Setup } from '../../api/agents';
import { askText, askWarning } from '../../conversation/ask-text';
import type { Ask, AskKind } from '../../conversation/asks';
import { coarseAge, counted } from '../../conversation/labels';
import { bareId, pathOn } from '../../conversation/machines';
import { oneLine, plainText } from '../../conversation/safe-text';
import { waitsForAnswer, wordsFor } from '../../conversation/state';
import { alertKind } from '../../sessions/alerts';
import { folderName, sessionName } from '../../sessions/labels';
import { hasOpenAsk, takesReplies } from '../../sessions/reach';
import { drivingAgent, type Session } from '../../sessions/session';
import type { HookStatus } from '../../setup/hook/status';
import type { Card, CardButton, CardDraft, Excerpt, Owner } from '../../webview/needs-you/messages';
import { workOf } from '../panel/work';
import { endOf, endOfText, fits, startOf } from './excerpt';
import type { LastWord, Request } from './last-word';
import type { Wait } from './waits';

/** What is allowed has to be taken in at a glance. Choosing among options approves nothing, and takes more room. */
const WHOLE_ROWS: Record<AskKind, number> = { permission: 16, plan: 16, question: 100, form: 100 };
const EXCERPT_ROWS = 7;
const WAYS: CardButton[] = ['retry-setup', 'go-to', 'open'];

/** A request can be megabytes long, and its card is made anew whenever any session changes. */
const excerpts = new WeakMap<Request, Excerpt>();

type Content = Pick<Card, 'ask' | 'excerpt' | 'note' | 'replyId' | 'actions'>;

export interface Findings {
  lastWord?: LastWord;
  /** For a session that lacks its ask. */
  hook?: HookStatus;
}

export function cardOf(wait: Wait, findings: Findings, now: number): Card {
  const { id, since, ask, session } = wait;
  const { status, icon } = wordsFor(ask ? ask.kind : alertKind(session));
  const isBlocked = ask ? true : session.blocked;
  const content = ask
    ? askContent(ask, wait.moreAsks)
    : hasOpenAsk(session)
      ? unrelayed(session, findings)
      : ended(session, findings);
  const actions = [...content.actions, ...waysOf(wait)];
  const way = isBlocked && !content.ask && !content.replyId ? WAYS.find((each) => actions.includes(each)) : undefined;
  const age = since ? coarseAge(now - Date.parse(since)) : '';
  const { lastWord } = findings;
  const isMergeable = lastWord && 'answer' in lastWord && lastWord.isMergeable;
  return {
    id,
    owner: ownerOf(wait),
    status,
    icon,
    isBlocked,
    age,
    ...content,
    work: workOf(session, isMergeable ? 'offered' : undefined),
    actions,
    way,
  };
}

/** Keeps what was typed in a card that has gone. A reply's card goes on under its id, since it may be in use. */
export function leftoverCard(draftId: string, { cardId, owner }: CardDraft): Card {
  return {
    id: draftId === cardId ? `left of ${cardId}` : cardId,
    owner,
    status: 'has text that you did not send',
    icon: 'edit',
    isBlocked: false,
    age: '',
    note: 'You have not sent this.',
    replyId: draftId,
    actions: ['discard', 'open'],
  };
}

export function isShownWhole(request: Request): boolean {
  return requestExcerpt(request).cut === undefined;
}

function askContent(ask: Ask, moreAsks: number): Content {
  const more = moreAsks > 0 ? `${counted(moreAsks, 'more request')} after this one.` : '';
  if (isShownWhole(ask)) return { ask, note: more || undefined, actions: [] };
  const excerpt = { ...requestExcerpt(ask), warning: askWarning(ask) };
  return { excerpt, note: `It is too long to approve here. ${more}`.trim(), actions: ['deny'] };
}

function unrelayed(session: Session, { lastWord, hook }: Findings): Content {
  const { reason, openTool, hint } = session;
  const { waiting } = wordsFor(reason ?? 'dialog');
  // A form or another dialog is in no transcript, and the call that led to it would pass for the request.
  const excerpt = openTool && reason !== 'form' && reason !== 'dialog' ? callExcerpt(openTool, lastWord) : undefined;
  const where = `${excerpt ? '' : `${waiting}. `}Answer it ${session.origin === 'terminal' ? 'in its terminal' : 'where it runs'}.`;
  if (!hook || !waitsForAnswer(reason)) return { excerpt, note: hint ?? where, actions: [] };
  if (hook.missing === 'entry' || hook.missing === 'launcher')
    return { excerpt, note: `${where} With the hook, you answer the next one here.`, actions: ['install-hook'] };
  if (hook.missing) return { excerpt, note: `${hook.message} ${hook.fix ?? ''}`.trim(), actions: [] };
  return { excerpt, note: where, actions: reason === 'form' && hook.update ? ['update-hook'] : [] };
}

/** Its turn has ended, with an answer or an error. */
function ended(session: Session, { lastWord }: Findings): Content {
  if (lastWord && 'setup' in lastWord) return failedSetup(lastWord.setup, lastWord.output);
  const { key, blocked, preview, reason } = session;
  const isReachable = drivingAgent(session) !== null || (takesReplies(session) && reason !== 'suspended');
  const text = lastWord && ('error' in lastWord ? lastWord.error : 'answer' in lastWord && lastWord.answer);
  const isSchedulePaused = lastWord && 'error' in lastWord && lastWord.isSchedulePaused;
  return {
    excerpt: (blocked ? errorExcerpt : answerExcerpt)(text || (preview ?? '')),
    note: reason === 'suspended' ? 'It is suspended, and takes no reply until it goes on.' : undefined,
    replyId: isReachable ? `reply to ${drivingAgent(session) ?? key}` : undefined,
    actions: isSchedulePaused ? ['resume-schedule', 'read'] : blocked ? [] : ['read'],
  };
}

/** A reply would only wait behind it, so there is no box. */
function failedSetup({ command, error }: Setup, output: string): Content {
  const printed = plainText(output).trimEnd();
  const text = endOfText(printed, EXCERPT_ROWS);
  return {
    excerpt: {
      heading: `The set-up failed: ${oneLine(command, 100)}`,
      text: text || 'It printed nothing.',
      language: 'text',
      cut: text === printed ? undefined : 'start',
    },
    note: error ?? undefined,
    actions: ['retry-setup', 'change-setup', 'skip-setup'],
  };
}

function callExcerpt(label: string, lastWord: LastWord | undefined): Excerpt {
  return lastWord && 'request' in lastWord ? requestExcerpt(lastWord.request) : { text: label, language: 'text' };
}

function requestExcerpt(request: Request): Excerpt {
  const known = excerpts.get(request);
  if (known) return known;
  const { title: heading, text, language } = askText(request);
  const excerpt: Excerpt = fits(text, WHOLE_ROWS[request.kind])
    ? { heading, text, language }
    : { heading, text: startOf(text, EXCERPT_ROWS), language, cut: 'end' };
  excerpts.set(request, excerpt);
  return excerpt;
}

function answerExcerpt(answer: string): Excerpt {
  const text = endOf(answer, EXCERPT_ROWS);
  return { text, language: 'markdown', cut: text === answer ? undefined : 'start' };
}

function errorExcerpt(error: string): Excerpt {
  const rows = WHOLE_ROWS.permission;
  return { text: startOf(error, rows), language: 'error', cut: fits(error, rows) ? undefined : 'end' };
}

/** A request that is too long to allow here can be allowed in the panel, so that is the only way offered. */
function waysOf({ ask, session }: Wait): CardButton[] {
  const hasHome = session && ['terminal', 'editor', 'background'].includes(session.origin);
  return [
    ...(hasHome && (!ask || isShownWhole(ask)) ? (['go-to'] as const) : []),
    ...(ask || session.agent || session.transcript ? (['open'] as const) : []),
    ...(session?.blocked ? (['snooze'] as const) : []),
  ];
}

function ownerOf({ id, ask, session }: Wait): Owner {
  const { machine = null, sessionId = null, cwd: known } = session ?? ask ?? {};
  // Links in the card are looked up from here, and so must never be on this machine for another's session.
  const cwd = known ?? (machine && pathOn(machine, '~'));
  if (!session) {
    const agent = ask?.agent ?? null;
    const place = [machine, folderName(cwd ?? '')].filter(Boolean).join(' · ');
    return { title: agent ? bareId(agent) : 'A terminal session', place, cwd, key: id, sessionId, agent, since: null };
  }
  const { key, repo, branch, since } = session;
  const agent = drivingAgent(session);
  const place = [machine, agent && 'agent', folderName(repo ?? (agent ? '' : (cwd ?? ''))), branch && oneLine(branch)];
  return {
    title: oneLine(sessionName(session)),
    place: place.filter(Boolean).join(' · '),
    cwd,
    key,
    sessionId,
    agent,
    since,
  };
}
