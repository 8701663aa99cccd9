import * as vscode from 'vscode';
import { Disposables } from '../../base/disposable';
import { abbreviateHome } from '../../base/paths';
import { askText, askTitle } from '../../conversation/ask-text';
import type { Answer, Ask } from '../../conversation/asks';
import { settlementLabel } from '../../conversation/labels';
import { revealInvisible } from '../../conversation/safe-text';
import { onMachine } from '../../sessions/alerts';
import { sessionName } from '../../sessions/labels';
import type { Session } from '../../sessions/session';
import type { HookStatus } from '../../setup/hook/status';
import type { Host } from '../host';
import { inert } from '../inert';
import { hookStatusOf } from '../machines/hook';
import { pickSession, type SessionTarget } from '../pick-session';
import { despiteLateFocus } from '../quick-pick';
import { INSTALL, UPDATE, waitsInTerminal } from './hook';

/** What a quick pick shows without cutting anything off, even in a narrow window. */
const MAX_LINES = 6;
const MAX_COLUMNS = 72;
const NOTICE_MS = 4000;

interface Choice extends vscode.QuickPickItem {
  decision?: Answer['decision'];
  asksForMessage?: boolean;
}

/** Answers a short request on the spot. Anything longer opens as a card, since nobody may approve what they cannot see. */
export async function answerSession(host: Host, target: SessionTarget | undefined): Promise<void> {
  const asksOf = ({ sessionId }: Session): Ask[] =>
    host.asks.value.filter((ask) => sessionId !== null && ask.sessionId === sessionId);
  const session = await pickSession(host, target, {
    placeHolder: 'Session to answer',
    fits: (each) => asksOf(each).length > 0 || waitsInTerminal(each),
    none: 'No session waits for an answer.',
  });
  const [ask, ...more] = asksOf(session);
  if (!ask) return explain(host, session);
  if (more.length === 0 && fitsQuickPick(ask)) return answerBriefly(host, session, ask);
  if (ask.agent) await vscode.commands.executeCommand('hailtree.openAgent', { agent: { name: ask.agent } });
  else await vscode.commands.executeCommand('hailtree.openTranscript', { session });
}

function fitsQuickPick(ask: Ask): boolean {
  const { text, language } = askText(ask);
  const lines = [...text.split('\n'), ...ask.rules];
  // A character beyond Latin may be twice as wide.
  const isNarrow = (line: string): boolean => line.replace(/[\t\u0250-\uffff]/g, '__').length <= MAX_COLUMNS;
  // A quick pick starts on Allow, and has no room for a warning.
  const isPlain = ask.kind === 'permission' && !ask.warning && !ask.defaultToNo;
  return isPlain && language !== 'diff' && lines.length <= MAX_LINES && lines.every(isNarrow);
}

async function answerBriefly(host: Host, session: Session, ask: Ask): Promise<void> {
  const lifetime = new Disposables();
  const settled = lifetime.add(new vscode.CancellationTokenSource());
  lifetime.add(
    host.runner.on('ask/settled', ({ ask: { id }, settlement }) => {
      if (id !== ask.id) return;
      settled.cancel();
      vscode.window.setStatusBarMessage(inert(settlementLabel(settlement)), NOTICE_MS);
    }),
  );
  lifetime.add(host.runner.onDidDisconnect(() => settled.cancel()));
  try {
    const title = inert(`${sessionName(session)}${onMachine(session)}: ${askTitle(ask)}`);
    const { decision, asksForMessage } = (await despiteLateFocus(() => choose(title, ask, settled.token))) ?? {};
    if (!decision) return;
    const box = { title, prompt: 'What to do instead', ignoreFocusOut: true };
    const message = asksForMessage ? await vscode.window.showInputBox(box, settled.token) : undefined;
    if (asksForMessage && message === undefined) return;
    await host.runner.call('ask/answer', { id: ask.id, decision, message });
  } finally {
    lifetime.dispose();
  }
}

/** The input stands above the choices as rows of its own, which stay while the user types and cannot be chosen. */
function choose(title: string, ask: Ask, settled: vscode.CancellationToken): Promise<Choice | undefined> {
  if (settled.isCancellationRequested) return Promise.resolve(undefined);
  const icon = (id: string): vscode.ThemeIcon => new vscode.ThemeIcon(id);
  const lines = askText(ask).text.split('\n').filter(Boolean);
  const allow: Choice = { label: 'Allow', iconPath: icon('check'), decision: 'allow' };
  const always: Choice = {
    label: 'Always allow',
    description: ask.agent ? 'for this agent' : 'for the rest of this session',
    detail: inert(revealInvisible(ask.rules.join(', '))),
    iconPath: icon('check-all'),
    decision: 'always',
  };

  const pick = vscode.window.createQuickPick<Choice>();
  pick.title = title;
  pick.placeholder = inert(`In ${revealInvisible(abbreviateHome(ask.cwd ?? 'an unknown folder', process.env))}`);
  pick.items = [
    ...lines.map((line) => ({ label: inert(line).replace(/[ \t]/g, '\u00a0'), alwaysShow: true })),
    { label: '', kind: vscode.QuickPickItemKind.Separator },
    allow,
    ...(ask.rules.length > 0 ? [always] : []),
    { label: 'Deny', iconPath: icon('close'), decision: 'deny' },
    { label: 'Deny with a message…', iconPath: icon('comment'), decision: 'deny', asksForMessage: true },
  ];
  pick.activeItems = [allow];
  return new Promise<Choice | undefined>((resolve) => {
    pick.onDidAccept(() => pick.selectedItems[0]?.decision && resolve(pick.selectedItems[0]));
    pick.onDidHide(() => resolve(undefined));
    settled.onCancellationRequested(() => resolve(undefined));
    pick.show();
  }).finally(() => pick.dispose());
}

/** Says why a session has no ask, and leads to where it can be answered. */
async function explain(host: Host, session: Session): Promise<void> {
  if (session.state !== 'needs-input' || session.reason === 'finished') {
    return void vscode.window.showInformationMessage('This session no longer waits for an answer.');
  }
  const status = waitsInTerminal(session) ? hookStatusOf(host, session) : undefined;
  const canInstall = status?.missing === 'entry' || status?.missing === 'launcher';
  const canUpdate = !status?.missing && session.reason === 'form' && status?.update;
  const why = status?.missing
    ? `${status.message} ${canInstall ? '' : (status.fix ?? '')}`
    : whyNotRelayed(session, status);
  const choice = await vscode.window.showInformationMessage(
    inert(`This has to be answered where the session runs. ${why}`.trim()),
    'Go to Session',
    ...(canInstall ? [INSTALL] : canUpdate ? [UPDATE] : []),
  );
  if (choice === INSTALL || choice === UPDATE)
    await vscode.commands.executeCommand('hailtree.installHook', { session });
  else if (choice) await vscode.commands.executeCommand('hailtree.goToSession', { session });
}

/** With a hook that works. */
function whyNotRelayed({ reason }: Session, status: HookStatus | undefined): string {
  if (!status) return '';
  if (reason === 'form' && status.update) return 'Forms need an update of the hook.';
  return "The hook did not bring it here. Forms and background subagents' prompts come only while you are away.";
}
