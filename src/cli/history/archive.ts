import { abbreviateHome, hailtreePaths } from '../../base/paths';
import { findTranscriptAmong } from '../../claude/find-transcript';
import { latestFolder } from '../../claude/latest-folder';
import { oneLine } from '../../conversation/safe-text';
import { agentsTranscripts, bringBack, storedSessions } from '../../history/archive/kept';
import { archiveStatus, removeFromArchive, switchArchive, takeOffer } from '../../history/archive/manage';
import { HistoryIndex } from '../../history/history-index';
import { archiveText, WHY_ARCHIVE } from '../../history/labels';
import { noSession, withId } from '../../sessions/session-id';
import { sessionOptions } from '../list/options';
import { type OutputOptions, print, printJson, warn } from '../output';

export async function showArchive(action: 'on' | 'off' | 'status', { json }: OutputOptions): Promise<void> {
  const options = sessionOptions();
  const status = await (action === 'status' ? archiveStatus(options) : switchArchive(options, action === 'on'));
  if (json) return printJson(status);
  print(archiveText(status));
  const folder = abbreviateHome(status.folder, process.env);
  if (status.on) print(`It is in ${folder}, and takes in new sessions whenever Hailtree runs.`);
  else if (status.sessions > 0) print(`They stay in your history until you remove them, or delete ${folder}.`);
  else print('`hailtree archive on` keeps sessions that Claude Code would delete.');
}

export async function restoreSession(typed: string, { json }: OutputOptions): Promise<void> {
  const { env, configDirs } = sessionOptions();
  const { home } = hailtreePaths(env);
  const sessionId = withId(storedSessions(home, configDirs), typed)[0]?.sessionId;
  const transcript = sessionId && (await bringBack(home, configDirs, sessionId));
  if (!transcript) throw noSession(typed);
  const cwd = (await latestFolder(transcript)) ?? null;
  if (json) return printJson({ sessionId, transcript, cwd });
  print(`Claude Code has it. Run \`claude --resume ${sessionId}\`${cwd ? ` in ${oneLine(cwd, 500)}` : ''}.`);
}

export function removeSession(typed: string, { json }: OutputOptions): void {
  const options = sessionOptions();
  const sessionId = removeFromArchive(options, typed);
  // The index holds its text too.
  const index = new HistoryIndex(options);
  index.refresh();
  index.close();
  const original = findTranscriptAmong(options.configDirs, sessionId) ?? null;
  const agent = agentsTranscripts(hailtreePaths(options.env).home).find((file) => file.sessionId === sessionId)?.agent;
  if (json) return printJson({ sessionId, original, agent: agent ?? null });
  print(`${sessionId} is out of the archive for good.`);
  if (original) print('Claude Code still has it, until its sweep.');
  if (agent) print(`The agent ${agent} still has it, until you delete that agent.`);
}

export function offerArchive(): void {
  if (takeOffer(sessionOptions())) warn(`\n${WHY_ARCHIVE} To have that, run \`hailtree archive on\`.`);
}
