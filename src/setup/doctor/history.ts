import path from 'node:path';
import { abbreviateHome, hailtreePaths } from '../../base/paths';
import { statOf } from '../../base/small-files';
import { listTranscripts } from '../../claude/find-transcript';
import { keptDaysOf } from '../../claude/project-config';
import { readSettingsFile } from '../../claude/settings-file';
import { counted } from '../../conversation/labels';
import { isArchiveOn } from '../../history/archive/keep';
import { agentsTranscripts } from '../../history/archive/kept';
import { archiveStatus } from '../../history/archive/manage';
import { archiveText } from '../../history/labels';
import type { HistoryOptions } from '../../history/types';
import { type Finding, ok } from './finding';

const DAY_MS = 86_400_000;
const WARNING_DAYS = 7;

/** Says when Claude Code is about to delete sessions that nothing keeps. */
export async function checkHistory(options: HistoryOptions): Promise<Finding[]> {
  const { env, configDirs } = options;
  if (isArchiveOn(env)) return [ok('history', archiveText(await archiveStatus(options)))];
  const kept = new Set(agentsTranscripts(hailtreePaths(env).home).map(({ sessionId }) => sessionId));
  const warnings = configDirs.flatMap((configDir): Finding | [] => {
    const days = keptDays(configDir);
    const daysLeft = listTranscripts(configDir)
      .flatMap(({ path: file, sessionId, isSubagent }) =>
        isSubagent || kept.has(sessionId) ? [] : (statOf(file)?.mtimeMs ?? []),
      )
      .map((usedAt) => days - (Date.now() - usedAt) / DAY_MS)
      .filter((left) => left < WARNING_DAYS);
    if (daysLeft.length === 0) return [];
    const first = Math.floor(daysLeft.reduce((a, b) => Math.min(a, b)));
    const when = first < 1 ? 'at any time now' : `in ${counted(first, 'day')}`;
    const where = configDirs.length > 1 ? ` in ${abbreviateHome(configDir, env)}` : '';
    const message = `Claude Code keeps a session for ${counted(days, 'day')}, and will delete ${counted(daysLeft.length, 'session')}${where} within a week, the first ${when}. \`hailtree archive on\` keeps them.`;
    return { check: 'history', status: 'warning', code: 'history-expiring', message };
  });
  return warnings.length > 0
    ? warnings
    : [ok('history', "No session is lost to Claude Code's sweep within a week. The archive is off.")];
}

function keptDays(configDir: string): number {
  try {
    return keptDaysOf(readSettingsFile(path.join(configDir, 'settings.json')));
  } catch {
    // The hook's check says what is wrong with the file.
    return keptDaysOf({});
  }
}
