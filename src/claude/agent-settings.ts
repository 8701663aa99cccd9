import path from 'node:path';
import { applyEdits, modify } from 'jsonc-parser';
import { asArray, asObject, asString, isObject, type JsonObject } from '../base/json';
import { readIfThere, rewriteFile } from '../base/rewrite';
import { decodeText } from '../base/text';
import { oneLine } from '../conversation/safe-text';
import { badSettings, readSettingsFile } from './settings-file';

const RULE_LISTS = ['allow', 'ask', 'deny', 'additionalDirectories'];
const PERMISSION_KEYS = [...RULE_LISTS, 'defaultMode', 'blockReadsOutsideWorkingDirectories'];
const MODES = ['default', 'manual', 'acceptEdits', 'plan', 'dontAsk', 'auto'];

/** What a new workspace's settings file holds. */
export const FIRST_SETTINGS = {
  $schema: 'https://json.schemastore.org/claude-code-settings.json',
  permissions: { allow: [], ask: [], deny: [] },
};

/** The places in a workspace. What can run code lies in `.claude`, where the CLI lets no agent write unasked. */
export function workspaceFiles(
  workspace: string,
): Record<'instructions' | 'rules' | 'settings' | 'mcp' | 'inbox', string> {
  return {
    instructions: path.join(workspace, 'CLAUDE.md'),
    rules: path.join(workspace, '.claude', 'rules'),
    settings: path.join(workspace, '.claude', 'settings.json'),
    mcp: path.join(workspace, '.claude', 'mcp.json'),
    inbox: path.join(workspace, '.inbox'),
  };
}

/** Reads an agent's settings. It fails with `bad-settings`, naming the key, on what must not reach the CLI. */
export function readAgentSettings(file: string): JsonObject {
  const settings = readSettingsFile(file);
  const fault = faultIn(settings);
  if (fault) throw badSettings(file, fault);
  return settings;
}

/** Adds to `permissions.allow`, and keeps the file's comments and layout. */
export function saveAllowRules(file: string, rules: string[]): void {
  rewriteFile(file, () => {
    const allowed = asArray(asObject(readAgentSettings(file).permissions)?.allow);
    const from = readIfThere(file);
    let text = from ? decodeText(from, file) : '{}\n';
    const formattingOptions = { insertSpaces: !/^\t/m.test(text), tabSize: /^ +/m.exec(text)?.[0].length ?? 2 };
    for (const rule of new Set(rules.filter((rule) => !allowed.includes(rule)))) {
      text = applyEdits(text, modify(text, ['permissions', 'allow', -1], rule, { formattingOptions }));
    }
    return { from, to: Buffer.from(text) };
  });
}

/**
 * What the CLI did not accept of the settings in `file`, by its answer to `get_settings`. It drops a whole file for
 * one bad value, and single rules and hooks without a word, so what it kept is compared with what was `wanted`.
 */
export function rejectedSetting(wanted: JsonObject, file: string, report: JsonObject): string | undefined {
  const errors = asArray(report.errors).filter(isObject);
  const error = errors.find((entry) => path.resolve(asString(entry.file) ?? file) === file);
  if (error) return `"${oneLine(asString(error.path) ?? '')}" (${oneLine(asString(error.message) ?? 'invalid', 400)})`;
  return missingFrom(settingsFrom(report, 'flagSettings'), wanted, '');
}

/** What one source adds, by the CLI's answer to `get_settings`. */
export function settingsFrom(report: JsonObject, source: `${'flag' | 'project' | 'policy'}Settings`): JsonObject {
  const entries = asArray(report.sources).filter(isObject);
  return asObject(entries.find((entry) => entry.source === source)?.settings) ?? {};
}

/** Why the CLI has dropped the project's settings in `file` as a whole, if it has. */
export function droppedProjectSettings(file: string, report: JsonObject): string | undefined {
  if (asArray(report.sources).some((entry) => asObject(entry)?.source === 'projectSettings')) return undefined;
  const error = asArray(report.errors)
    .map(asObject)
    .find((entry) => entry?.file === file);
  if (!error) return undefined;
  const key = asString(error.path);
  return oneLine(`${key ? `"${key}": ` : ''}${asString(error.message) ?? 'invalid'}`, 400);
}

function missingFrom(kept: unknown, wanted: unknown, key: string): string | undefined {
  // An object that lost its only entry is dropped too, and that entry is the one to name.
  const hasOneEntry = isObject(wanted) && Object.keys(wanted).length === 1;
  if (kept === undefined && !hasOneEntry) return `"${oneLine(key)}"`;
  if (isObject(wanted)) {
    return Object.entries(wanted)
      .map(([name, value]) => missingFrom(asObject(kept)?.[name], value, key ? `${key}.${name}` : name))
      .find(Boolean);
  }
  return asArray(wanted)
    .map((item, index) => {
      if (typeof item !== 'string') return missingFrom(asArray(kept)[index], item, `${key}[${index}]`);
      return asArray(kept).includes(item) ? undefined : `"${oneLine(item)}" in "${oneLine(key)}"`;
    })
    .find(Boolean);
}

function faultIn(settings: JsonObject): string | undefined {
  if ('cleanupPeriodDays' in settings) {
    return '"cleanupPeriodDays" would delete the history of all your other projects too. Hailtree keeps an agent\'s conversation without it';
  }
  const { permissions = {} } = settings;
  if (!isObject(permissions)) return '"permissions" has to be an object';
  const mode = permissions.defaultMode;
  if (mode === 'bypassPermissions') {
    return '"permissions.defaultMode" may not be "bypassPermissions" for an agent. Name what it may do in "permissions.allow"';
  }
  if (mode !== undefined && !MODES.includes(asString(mode) ?? '')) {
    return `"permissions.defaultMode" has to be one of ${MODES.join(', ')}`;
  }
  const badList = RULE_LISTS.find((key) => key in permissions && !isTextList(permissions[key]));
  if (badList) return `"permissions.${badList}" has to be a list of strings`;
  if ('claudeMdExcludes' in settings && !isTextList(settings.claudeMdExcludes)) {
    return '"claudeMdExcludes" has to be a list of strings';
  }
  // The CLI passes over keys that it does not know, so a slip of the finger would turn a rule off unnoticed.
  const misplaced = PERMISSION_KEYS.find((key) => key in settings);
  if (misplaced) return `"${misplaced}" belongs inside "permissions"`;
  return misspelt(settings, ['permissions', 'hooks']) ?? misspelt(permissions, PERMISSION_KEYS);
}

function isTextList(value: unknown): boolean {
  return Array.isArray(value) && value.every((item) => typeof item === 'string');
}

function misspelt(settings: JsonObject, known: string[]): string | undefined {
  for (const key of Object.keys(settings).filter((key) => !known.includes(key))) {
    const meant = known.find((name) => differsLittle(key.toLowerCase(), name.toLowerCase()));
    if (meant) return `"${oneLine(key)}" is no setting, and "${meant}" is probably meant`;
  }
  return undefined;
}

/** Whether two words are the same but for two letters in one place. */
function differsLittle(a: string, b: string): boolean {
  const shortest = Math.min(a.length, b.length);
  let start = 0;
  while (start < shortest && a[start] === b[start]) start++;
  let end = 0;
  while (start + end < shortest && a.at(-1 - end) === b.at(-1 - end)) end++;
  return start + end >= Math.max(2, a.length - 2, b.length - 2);
}
