import type { PlanLimit } from '../api/limits';
import { abbreviateHome } from '../base/paths';
import { limitLabel, limitWarning, NO_LIMITS } from '../client/limit-labels';
import type { Bridge } from './bridge';
import type { Command } from './commands/command';
import { persist } from './persist';
import { listPosts } from './post';
import { inlineCode, literal } from './text/markdown';
import { timeAgo } from './text/time';

export const LIMITS_COMMAND: Command = {
  name: 'limits',
  description: "Show how much of your plan's five-hour and weekly limits is used",
  async run(bridge) {
    const limits = await bridge.runner.call('limits/list');
    if (limits.length === 0) return NO_LIMITS;
    const accounts = accountsOf(limits);
    return listPosts(
      accounts.flatMap((account) => [
        ...(accounts.length > 1 ? [accountName(bridge, account)] : []),
        ...limits
          .filter((limit) => limit.account === account)
          .map((limit) => `${literal(limitLabel(limit), 200)}\n-# Resets ${timeAgo(limit.resetsAt)}`),
      ]),
    );
  },
};

/** Warns in #needs-you of a limit that is near. Only one client gets each warning, so at the desk it is left to the editor. */
export function warnOfLimits(bridge: Bridge): void {
  const { runner, records, server, poster, due, application, log } = bridge;
  const update = persist('Warning of plan limits', log, async () => {
    const channelId = server.alertsId;
    if (!channelId) return;
    // A warning is not handed out again, so it is kept until Discord has it.
    for (const limit of due.value.isAway ? await runner.call('limits/take-warnings') : [])
      await records.save(['warning', `${limit.account} ${limit.window}`, limit]);
    for (const [key, limit] of records.all('warning')) {
      if (Date.parse(limit.resetsAt) > Date.now()) {
        const post = { content: await warningText(bridge, limit), ping: application.ownerId };
        await poster.send(channelId, `limit ${key} ${limit.resetsAt}`, post);
      }
      await records.save(['warning', key, null]);
    }
  });
  runner.on('limits/changed', () => void update());
  for (const onDidChange of [due.onDidChange, server.onDidChange, poster.onDidChangeAccess])
    onDidChange(() => void update());
  void update();
}

async function warningText(bridge: Bridge, limit: PlanLimit): Promise<string> {
  const hasSeveral = accountsOf(await bridge.runner.call('limits/list')).length > 1;
  const account = hasSeveral ? ` · account ${accountName(bridge, limit.account)}` : '';
  const warning = `<@${bridge.application.ownerId}> ⚠️ ${literal(limitWarning(limit), 200)}`;
  return `${warning}\n-# Resets ${timeAgo(limit.resetsAt)}${account}`;
}

function accountsOf(limits: PlanLimit[]): string[] {
  return [...new Set(limits.map(({ account }) => account))];
}

function accountName({ config }: Bridge, account: string): string {
  return inlineCode(abbreviateHome(account, config.value.context.env), 200);
}
