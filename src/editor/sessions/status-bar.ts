import * as vscode from 'vscode';
import type { BridgeStatus } from '../../api/bridge';
import type { Machine } from '../../api/machines';
import { outageText } from '../../client/machine-labels';
import { counted } from '../../conversation/labels';
import { oneLine } from '../../conversation/safe-text';
import { onMachine } from '../../sessions/alerts';
import { countSessions, countsLabel, sessionName, stateWord } from '../../sessions/labels';
import { callsForAttention } from '../../sessions/order';
import type { Session } from '../../sessions/session';
import { waitingSessions } from '../../sessions/waiting';
import type { Host } from '../host';
import { inert } from '../inert';
import { followPlanLimits } from './plan-limits';

const MAX_LISTED = 8;
const NO_RUNNER = {
  state: 'failed',
  problem: 'The runner is not running, so the bridge is offline.',
  problemCode: 'runner-stopped',
} as const;

/** Hailtree's one status bar item: the sessions' counts, the plan's limits and the state of the Discord bridge. */
export function registerStatusBar(host: Host): void {
  const { sessions, runner } = host;
  const item = host.own(vscode.window.createStatusBarItem('hailtree.status', vscode.StatusBarAlignment.Left));
  item.name = 'Hailtree';
  let bridge: BridgeStatus | undefined;
  const limits = followPlanLimits(host);
  const update = (): void =>
    render(
      item,
      sessions.value,
      bridge,
      limits.value,
      host.machines.value.filter(({ problem }) => problem),
    );

  const showBridge = (status: BridgeStatus | undefined): void => {
    bridge = status?.state === 'off' ? undefined : status;
    update();
  };
  host.own(sessions.onDidChange(update));
  limits.onDidChange(update);
  host.machines.onDidChange(update);
  host.own(runner.on('bridge/status', showBridge));
  host.own(runner.onDidDisconnect(() => showBridge(bridge && { ...bridge, ...NO_RUNNER })));
  host.own(
    runner.onDidConnect((client) =>
      host.background('Asking about Discord', client.call('bridge/status').then(showBridge)),
    ),
  );
}

function render(
  item: vscode.StatusBarItem,
  all: Session[],
  bridge: BridgeStatus | undefined,
  limits: string[],
  away: Machine[],
): void {
  const sessions = all.filter(({ origin, reason }) => origin !== 'headless' && reason !== 'unreachable');
  if (sessions.length === 0 && !bridge && limits.length + away.length === 0) return item.hide();

  const counts = countSessions(sessions);
  const waiting = waitingSessions(sessions);
  const summary = countsLabel(counts) || (sessions.length > 0 && counted(sessions.length, 'session'));
  const outage =
    away.length > 0 && `${away.length === 1 ? away[0]?.name : counted(away.length, 'machine')} unreachable`;
  const text = [summary, outage, bridge && bridgeLabel(bridge)].filter(Boolean).join(' · ') || 'No session';
  const icon = counts.blocked > 0 ? 'bell-dot' : bridge?.problem || outage ? 'warning' : 'list-tree';
  const [command, hint] = clickAction(waiting.length > 0, bridge);

  item.text = `$(${icon}) ${text}`;
  item.accessibilityInformation = { label: `Hailtree: ${text}`, role: 'button' };
  item.backgroundColor = counts.blocked > 0 ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
  item.command = command;
  item.tooltip = [
    ...waiting.slice(0, MAX_LISTED).map(waitingLine),
    waiting.length > MAX_LISTED && `and ${waiting.length - MAX_LISTED} more`,
    ...away.map(outageText),
    ...limits,
    bridge && inert(bridgeLine(bridge)),
    hint,
  ]
    .filter(Boolean)
    .join('\n');
  item.show();
}

function clickAction(isSomeoneWaiting: boolean, bridge: BridgeStatus | undefined): [command: string, hint: string] {
  if (isSomeoneWaiting) return ['hailtree.goToNextWaitingSession', 'Click to go to the next waiting session.'];
  if (bridge?.problem) return ['hailtree.setUpDiscord', 'Click to set up Discord.'];
  return ['hailtree.sessions.focus', 'Click to show the sessions.'];
}

function waitingLine(session: Session): string {
  return inert(
    `${oneLine(sessionName(session), 50)}${onMachine(session)}: ${callsForAttention(session) ? stateWord(session) : 'unread'}`,
  );
}

function bridgeLabel({ state, problem, problemCode }: BridgeStatus): string {
  if (problemCode === NO_RUNNER.problemCode) return 'Discord offline';
  return state !== 'online' ? `Discord ${state}` : problem ? 'Discord needs attention' : 'Discord online';
}

function bridgeLine({ state, problem, bot, server }: BridgeStatus): string {
  if (problem) return `Discord: ${problem}`;
  return state === 'online'
    ? `Discord: online${bot ? ` as ${bot}` : ''}${server ? ` in ${server}` : ''}`
    : `Discord: ${state}`;
}
