import path from 'node:path';
import { asArray, asNumber, asObject, type JsonObject } from '../base/json';
import { badSettings, readSettingsFile } from './settings-file';

const DEFAULT_CLEANUP_DAYS = 30;

/** What a user's folder adds to an agent that does not load the user's own settings. */
export interface ProjectConfig {
  /** The project's shared settings, unless it has none. The CLI loads them itself, and has to accept them. */
  settingsFile?: string;
  mcpServers: JsonObject;
}

/** For how long after its last use Claude Code keeps a transcript, under these settings. */
export function keptDaysOf(settings: JsonObject): number {
  return asNumber(settings.cleanupPeriodDays) ?? DEFAULT_CLEANUP_DAYS;
}

/** `user` is the user's settings. Fails with `bad-settings`. */
export function readProjectConfig(cwd: string, user: JsonObject): ProjectConfig {
  const file = path.join(cwd, '.claude', 'settings.json');
  const settings = readSettingsFile(file);
  const keptDays = keptDaysOf(user);
  if ((asNumber(settings.cleanupPeriodDays) ?? Infinity) < keptDays) {
    const fault = `"cleanupPeriodDays" is below your own ${keptDays}, and would delete the history of all your other projects too`;
    throw badSettings(file, fault);
  }

  // A server that somebody has turned off stays off, wherever they said so.
  const local = readSettingsFile(path.join(cwd, '.claude', 'settings.local.json'));
  const disabled = [user, settings, local].flatMap(({ disabledMcpjsonServers }) => asArray(disabledMcpjsonServers));
  const servers = Object.entries(readMcpServers(path.join(cwd, '.mcp.json')));
  return {
    settingsFile: Object.keys(settings).length > 0 ? file : undefined,
    mcpServers: Object.fromEntries(servers.filter(([name]) => !disabled.includes(name))),
  };
}

export function readMcpServers(file: string): JsonObject {
  const config = readSettingsFile(file);
  if (Object.keys(config).length === 0) return {};
  const servers = asObject(config.mcpServers);
  if (!servers) throw badSettings(file, 'its servers have to be in an object named "mcpServers"');
  return servers;
}
