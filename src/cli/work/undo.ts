import { undoText } from '../../client/work-labels';
import { getAgreement } from '../agents/questions';
import { withRunner } from '../connection';
import { type OutputOptions, print, printJson, warn } from '../output';

export interface UndoOptions extends OutputOptions {
  dryRun?: boolean;
  yes?: boolean;
}

export async function undo(name: string, { dryRun, yes, json }: UndoOptions): Promise<void> {
  const undone = await withRunner(async (runner) => {
    if (dryRun || yes) return runner.call('agent/undo', { name, dryRun });
    const plan = await runner.call('agent/undo', { name, dryRun: true });
    warn(undoText(plan, { isPlan: true }));
    await getAgreement('Undo it?', 'Nothing was undone.');
    return runner.call('agent/undo', { name, from: plan.from, confirmed: plan.digest });
  });
  if (json) return printJson(undone);
  print(undoText(undone, { isPlan: dryRun }));
  if (dryRun) return;
  print(`\nThe message was:\n${undone.prompt}`);
  for (const file of undone.attachments) print(`Attached: ${file}`);
}
