import type { JsonObject } from '../../base/json';
import { droppedProjectSettings, rejectedSetting, workspaceFiles } from '../../claude/agent-settings';
import { isSignedOut } from '../../claude/greeting';
import { checkDenyRules, denyArgs, judgePolicy, withoutForbiddenArgs } from '../../claude/policy';
import { badSettings } from '../../claude/settings-file';
import type { CliProcess } from './cli-process';
import type { Plan } from './plan';

/** A CLI that has accepted all of an agent's settings, and has had no message yet. */
export interface Started {
  cli: CliProcess;
  greeting: JsonObject;
  isSignedOut: boolean;
  /** What the agent has to do without. */
  notes: string[];
}

/** Starts a CLI with `spawn`, and another if a managed policy calls for other arguments. The caller stops the last. */
export async function startCli(plan: Plan, spawn: (args: string[]) => CliProcess): Promise<Started> {
  let { args } = plan;
  let denyRules: string[] = [];
  const notes = [...plan.notes];
  for (;;) {
    const cli = spawn([...args, ...denyArgs(denyRules)]);
    const answers = await cli.greet().catch((error: unknown) => {
      const allowed = withoutForbiddenArgs(plan, args, cli.stderr);
      if (!allowed) throw error;
      args = allowed.args;
      notes.push(...allowed.notes);
    });
    if (!answers) continue;

    const { greeting, report } = answers;
    checkSettings(plan, report);
    const verdict = judgePolicy(plan, report);
    if (verdict.denyRules.length > 0 && denyRules.length === 0) {
      denyRules = verdict.denyRules;
      await cli.stop({ idle: true });
      continue;
    }
    if (denyRules.length > 0) checkDenyRules(verdict.denyRules, await cli.stream.permissionRules());
    await checkImports(plan, cli);
    cli.takesRules = verdict.takesRules;
    return { cli, greeting, isSignedOut: isSignedOut(answers, plan.env), notes: [...notes, ...verdict.notes] };
  }
}

function checkSettings(
  { wanted, settingsFile, projectSettingsFile: shared, workspace }: Plan,
  report: JsonObject,
): void {
  const rejected = rejectedSetting(wanted, settingsFile, report);
  if (rejected) throw badSettings(workspaceFiles(workspace).settings, `Claude Code does not accept ${rejected}`);
  const dropped = shared && droppedProjectSettings(shared, report);
  if (dropped) throw badSettings(shared, `Claude Code ignores all of it, also its deny rules (${dropped})`);
}

async function checkImports({ ownImports, workspace }: Plan, { stream }: CliProcess): Promise<void> {
  for (const file of ownImports) {
    if (!(await stream.mayRead(file)))
      throw badSettings(workspaceFiles(workspace).instructions, `it imports ${file}, which the agent may not read`);
  }
}
