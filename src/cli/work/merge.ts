import { randomUUID } from 'node:crypto';
import type { ReadStream } from 'node:tty';
import { keptDigest } from '../../api/deletion';
import type { Merge } from '../../api/merge';
import type { RunnerApi } from '../../api/methods';
import { HailtreeError } from '../../base/errors';
import { deletionText } from '../../client/agent-labels';
import { isObstructed, mergeText } from '../../client/work-labels';
import { foldAgentName } from '../../conversation/agent-name';
import { confirm, getAgreement, ownKeyboard } from '../agents/questions';
import { attend, withLink } from '../agents/run';
import { withRunner } from '../connection';
import { hint } from '../machine';
import { type OutputOptions, print, printJson, warn } from '../output';

export interface MergeOptions extends OutputOptions {
  squash?: boolean;
  message?: string;
  into?: string;
  catchUp?: boolean;
  dryRun?: boolean;
  yes?: boolean;
}

export async function merge(typed: string, options: MergeOptions): Promise<void> {
  const { squash, into, catchUp, dryRun, yes, json } = options;
  const result = await withRunner((runner) => listAndMerge(runner, typed, options));
  const name = foldAgentName(typed);
  if (json) printJson(result);
  else print(dryRun ? planText(result, options) : mergeText(result, { squash }));
  const keyboard = yes || json || dryRun ? undefined : ownKeyboard();

  if (!isObstructed(result)) {
    if (result.merged && keyboard) await withRunner((runner) => offerDeletion(runner, name, keyboard));
    else if (!dryRun && !json) print(hint(`\`hailtree agent delete ${name}\` removes the agent and its worktree.`));
    return;
  }
  if (result.conflicts.length === 0) {
    throw new HailtreeError('in-the-way', 'Edits of yours are in the way. Commit or stash them, and merge again.');
  }
  const offer = `Have ${name} bring its branch up to date?`;
  if (!catchUp && !(keyboard && (await confirm(keyboard, offer)))) {
    const fix = into ? 'The same with --catch-up' : `\`hailtree agent merge ${name} --catch-up\``;
    throw new HailtreeError('merge-conflict', `The branches conflict. ${fix} has the agent bring its own up to date.`);
  }
  const request = { name, into, key: randomUUID() };
  if (!keyboard) {
    await withRunner((runner) => runner.call('agent/catch-up', request));
    const next = hint(`Merge again after \`hailtree wait ${name}\`.`);
    throw new HailtreeError('merge-conflict', `The branches conflict, so ${name} brings its own up to date. ${next}`);
  }
  await withLink((link) => attend(link, name, (runner) => runner.call('agent/catch-up', request)));
  await merge(name, { ...options, catchUp: false });
}

async function listAndMerge(runner: RunnerApi, name: string, options: MergeOptions): Promise<Merge> {
  const { squash, message, into, dryRun, yes } = options;
  const request = { name, squash, message, into };
  const plan = await runner.call('agent/merge', { ...request, dryRun: true });
  if (dryRun || isObstructed(plan) || plan.files.length === 0) return plan;
  warn(planText(plan, options));
  if (!yes) await getAgreement('Merge?', 'Nothing was merged.');
  return runner.call('agent/merge', { ...request, confirmed: plan.digest });
}

function planText(plan: Merge, { squash }: MergeOptions): string {
  const makesCommit = !isObstructed(plan) && plan.files.length > 0 && (squash || plan.uncommitted > 0);
  return mergeText(plan, { squash }) + (makesCommit ? `\nMessage: ${plan.message}` : '');
}

async function offerDeletion(runner: RunnerApi, name: string, keyboard: ReadStream): Promise<void> {
  const plan = await runner.call('agent/delete', { name, dryRun: true });
  warn(`\nThe agent can be deleted now. ${deletionText(plan, true)}`);
  if (!(await confirm(keyboard, `Delete ${name}?`))) return;
  print(deletionText(await runner.call('agent/delete', { name, confirmed: keptDigest(plan) })));
}
