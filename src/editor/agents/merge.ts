import path from 'node:path';
import * as vscode from 'vscode';
import type { Agent } from '../../api/agents';
import type { Merge } from '../../api/merge';
import { sendOnce } from '../../api/send-once';
import { errorCode, errorMessage } from '../../base/errors';
import { isInside } from '../../base/paths';
import { isObstructed, mergeText } from '../../client/work-labels';
import { machineOfPath } from '../../conversation/machines';
import { oneLine, plainText, revealOnOneLine } from '../../conversation/safe-text';
import { gitFacts } from '../../sessions/git';
import type { Host } from '../host';
import { inert } from '../inert';
import { remoteFileOf } from '../machines/files';
import { fileOf, requireTrustForGit } from '../review/documents';
import { openPanel } from './conversation';

const MERGE = 'Merge';
const SQUASH = 'Squash';
const EDIT = 'Edit Message…';
const REVIEW = 'Review';
const BULLET = '• ';
/** A system's own dialog does not scroll. */
const MAX_LISTED = 12;

/** The messages that were typed for merges which have not happened yet, by agent. */
const typedMessages = new Map<string, string>();

/** Lists what an agent's branch brings, and merges exactly that once the user agrees. */
export async function mergeAgent(host: Host, agent: Agent): Promise<void> {
  requireTrustForGit();
  const { name } = agent;
  await settleUnsaved(agent);
  let preface = '';
  let into: string | undefined;
  for (;;) {
    const plan = await dryRun(host, agent, into);
    into = plan.into;
    if (isObstructed(plan)) return offerCatchUp(host, agent, plan);
    if (plan.files.length === 0) return offerDeletion(agent, mergeText(plan));

    const choice = await confirm(name, plan, preface);
    if (!choice) return;
    if (choice === REVIEW) return vscode.commands.executeCommand('hailtree.showChanges', { agent: { name } });
    if (choice === EDIT) {
      await editMessage(name, plan.message);
      continue;
    }
    const squash = choice === SQUASH;
    const merge = await carryOut(host, name, plan, squash);
    if (!merge) {
      preface = 'Something has changed since you saw the list, so nothing was merged. This is the new list.';
      continue;
    }
    if (isObstructed(merge)) return offerCatchUp(host, agent, merge);
    typedMessages.delete(name);
    return offerDeletion(agent, mergeText(merge, { squash }));
  }
}

/** A merge takes the files as they are on disk. */
async function settleUnsaved({ name, cwd, place }: Agent): Promise<void> {
  const worktree = place === 'worktree' && (gitFacts(cwd)?.worktree ?? cwd);
  const unsaved = worktree ? unsavedIn(worktree) : [];
  if (unsaved.length === 0) return;
  const detail = listed(['A merge takes only what is saved.', ...unsaved.map(({ file }) => bulleted(file))].join('\n'));
  const question = `The worktree of ${name} has unsaved files.`;
  const choice = await vscode.window.showWarningMessage(question, { modal: true, detail }, 'Save', 'Leave Out');
  const saved = choice === 'Save' ? await Promise.all(unsaved.map(({ document }) => document.save())) : [];
  // VS Code has said why a file could not be saved.
  if (!choice || saved.includes(false)) throw new vscode.CancellationError();
}

function unsavedIn(checkout: string): { document: vscode.TextDocument; file: string }[] {
  return vscode.workspace.textDocuments.flatMap((document) => {
    const file = document.isDirty && (machineOfPath(checkout) ? remoteFileOf : fileOf)(document.uri);
    if (!file || !isInside(file, checkout)) return [];
    return { document, file: path.relative(checkout, file).replaceAll(path.sep, '/') };
  });
}

async function dryRun(host: Host, agent: Agent, into?: string): Promise<Merge> {
  const { name } = agent;
  try {
    const request = { name, into, message: typedMessages.get(name), dryRun: true };
    return await withProgress('Trying the merge', () => host.runner.call('agent/merge', request));
  } catch (error) {
    if (errorCode(error) !== 'no-target') throw error;
    const repo = gitFacts(agent.cwd)?.repo;
    const typed = await vscode.window.showInputBox({
      title: `Merge ${name} into Which Branch?`,
      prompt: inert(errorMessage(error)),
      value: into ?? (repo && gitFacts(repo)?.branch) ?? undefined,
      ignoreFocusOut: true,
    });
    if (!typed?.trim()) throw new vscode.CancellationError();
    return dryRun(host, agent, typed.trim());
  }
}

function confirm(name: string, plan: Merge, preface: string): Thenable<string | undefined> {
  const { checkout, files, message } = plan;
  const unsaved = (checkout ? unsavedIn(checkout) : []).filter(({ file }) => files.some(({ path }) => path === file));
  const detail = [
    preface,
    listed(mergeText(plan, { bullet: BULLET })),
    unsaved.length > 0 &&
      listed(
        ['Your unsaved edits to these will clash with it:', ...unsaved.map(({ file }) => bulleted(file))].join('\n'),
      ),
    `Message: ${oneLine(message.split('\n')[0] ?? '', 200)}`,
    'Squash makes one commit of it all. Nothing is pushed.',
  ];
  const options = { modal: true, detail: detail.filter(Boolean).join('\n\n') };
  return vscode.window.showInformationMessage(`Merge the work of ${name}?`, options, MERGE, SQUASH, REVIEW, EDIT);
}

/** An input box has one line, so the others stay as they are. */
async function editMessage(name: string, message: string): Promise<void> {
  const [subject, ...body] = message.split('\n');
  const options = { title: `Merge the Work of ${name}`, prompt: 'Commit message', ignoreFocusOut: true };
  const typed = await vscode.window.showInputBox({ ...options, value: subject });
  if (typed?.trim()) typedMessages.set(name, [typed.trim(), ...body].join('\n'));
}

/** Gives nothing if the plan no longer holds. */
async function carryOut(host: Host, name: string, plan: Merge, squash: boolean): Promise<Merge | undefined> {
  const request = { name, squash, into: plan.into, message: plan.message, confirmed: plan.digest };
  try {
    return await withProgress(`Merging ${name}`, () => host.runner.call('agent/merge', request));
  } catch (error) {
    if (errorCode(error) === 'merge-changed') return undefined;
    throw error;
  }
}

async function offerCatchUp(host: Host, agent: Agent, merge: Merge): Promise<void> {
  const { name } = agent;
  const when = merge.conflicts.length > 0 ? '' : 'Once you have committed them, ';
  const offer = `${when}${name} can bring its branch up to date with ${revealOnOneLine(merge.into)}. Merge again after that.`;
  const detail = `${listed(mergeText(merge, { bullet: BULLET }))}\n\n${offer}`;
  const question = `The work of ${name} cannot be merged yet.`;
  if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, 'Have It Catch Up'))) return;
  await sendOnce(host.runner, 'agent/catch-up', { name, into: merge.into });
  await openPanel(agent);
}

function offerDeletion({ name }: Agent, outcome: string): void {
  void vscode.window
    .showInformationMessage(inert(outcome), 'Delete Agent…')
    .then((choice) => choice && vscode.commands.executeCommand('hailtree.deleteAgent', { agent: { name } }));
}

/** Cuts each list in the text short. */
function listed(text: string): string {
  return plainText(text).replace(new RegExp(`(?:\n${BULLET}.*)+`, 'g'), (list) => {
    const [, ...items] = list.split('\n');
    const shown = items.length > MAX_LISTED + 1 ? items.slice(0, MAX_LISTED) : items;
    const more = shown === items ? [] : [`and ${items.length - MAX_LISTED} more`];
    return ['', ...shown, ...more].join('\n');
  });
}

function bulleted(file: string): string {
  return BULLET + revealOnOneLine(file);
}

function withProgress<T>(title: string, work: () => Promise<T>): Thenable<T> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, work);
}
