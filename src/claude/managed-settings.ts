import path from 'node:path';
import { asArray, type JsonObject, parseObject } from '../base/json';
import { namesIn, readSmallFile } from '../base/small-files';

const FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: '/Library/Application Support/ClaudeCode',
  win32: 'C:\\Program Files\\ClaudeCode',
};
const HOOK_POLICIES = ['allowManagedHooksOnly', 'disableAllHooks', 'strictPluginOnlyCustomization'];

/** The managed setting that keeps all but the organization's own hooks from running, if there is one. */
export function hookPolicy(managed: JsonObject): string | undefined {
  return HOOK_POLICIES.find((key) => managed[key] === true || asArray(managed[key]).includes('hooks'));
}

/**
 * The same from the files, for when no CLI can be asked: the last settings that a server sent, and those on this
 * machine. Profiles on macOS and the Windows registry are not read.
 */
export function hookPolicyOnDisk(configDir: string): { key: string; file: string } | undefined {
  const folder = FOLDERS[process.platform] ?? '/etc/claude-code';
  const parts = path.join(folder, 'managed-settings.d');
  const files = [
    path.join(configDir, 'remote-settings.json'),
    path.join(folder, 'managed-settings.json'),
    ...namesIn(parts).flatMap((name) => (/^[^.].*\.json$/.test(name) ? path.join(parts, name) : [])),
  ];
  for (const file of files) {
    const key = hookPolicy(parseObject(readSmallFile(file) ?? '') ?? {});
    if (key) return { key, file };
  }
  return undefined;
}
