// The rules behind "Always allow". Claude Code also suggests some that do not stop it from asking again, and tells a
// hook no reasons, so those are known by the command and by what else is suggested.
import { asArray, asObject, asString, isObject, type JsonObject } from '../base/json';
import { isInside } from '../base/paths';

export interface Rule {
  toolName: string;
  ruleContent?: string;
}

/** A text in a quoted here-document, which is how the model writes a commit's message. */
const QUOTED_TEXT = /"\$\(cat <<'(\w+)'\n[^]*?\n\1\n\)"/g;
const SEPARATOR = /&&|\|\||[\n;|]/;
/** `2>&1` and `>/dev/null`, which no check minds. */
const HARMLESS = /\d?>&\d|\d?> ?\/dev\/null/g;
const SIMPLE_COMMAND = /^[\w ./'"=:,+@%*?-]*$/;
const SHELL_SYNTAX = /^(?:(?:if|while|until|for|select|case|time|local|readonly|typeset) |\w+=)/;
const IN_BACKGROUND = /(?<!&)&(?:\s|$)/;
/** These need no rule inside the working folder. */
const ONLY_READS = /^(?:cat|cd|echo|grep|head|ls|pwd|tail|true|wc)(?: |$)/;
const CHANGES_FILES = /(?:^| )(?:cp|mkdir|mv|rm|rmdir|sed|tee|touch)(?: |$)/;
/** One command with no redirection, wildcard or `..`. */
const PLAIN_WORDS = /^(?!.*\.\.)[\p{L}\p{N} _./'"=:,+@%-]+$/u;

/** The other suggestions, a looser mode or a whole folder, would allow far more than the request shows. */
export function suggestedRules(request: JsonObject): Rule[] {
  return suggestions(request, 'addRules')
    .filter(({ behavior }) => behavior === 'allow')
    .flatMap(({ rules }) => asArray(rules).filter(isObject))
    .flatMap(({ toolName, ruleContent }) =>
      typeof toolName === 'string' ? [{ toolName, ruleContent: asString(ruleContent) }] : [],
    );
}

/** Whether the same call runs unasked under the suggested rules. In doubt it does not. */
export function rulesSuffice(request: JsonObject, cwd: string | undefined): boolean {
  if (request.suppress_always_allow_rule === true || request.requires_user_interaction === true) return false;
  // Only a session's own rule opens a protected file, such as a skill. An agent's is lost with its process.
  if (request.decision_reason_type === 'safetyCheck') return false;
  const command = asString(asObject(request.input ?? request.tool_input)?.command);
  if (command === undefined) return true;
  if (IN_BACKGROUND.test(command) || isUncheckedList(command)) return false;
  if (request.hook_event_name && mayLeaveSomeOut(suggestedRules(request), command)) return false;

  const folders = suggestions(request, 'addDirectories').flatMap(({ directories }) => asArray(directories));
  const changesFiles = folders.length > 0 || suggestions(request, 'setMode').length > 0;
  if (!changesFiles) return true;
  // Changing files is checked apart from the rules. One of them covers it only as in `touch notes.txt`.
  const isOwnFolder = (folder: unknown): boolean => !!cwd && typeof folder === 'string' && isInside(folder, cwd);
  return PLAIN_WORDS.test(command) && folders.length > 0 && folders.every(isOwnFolder);
}

/** A rule as settings files spell it. */
export function ruleText({ toolName, ruleContent }: Rule): string {
  return ruleContent ? `${toolName}(${ruleContent.replace(/[\\()]/g, '\\$&')})` : toolName;
}

/** Each of several commands gets its rule. Unless all are simple, the whole is then still asked about. */
function isUncheckedList(command: string): boolean {
  return isList(command) && partsOf(command).some((part) => !SIMPLE_COMMAND.test(part) || SHELL_SYNTAX.test(part));
}

/**
 * A terminal suggests what it can: the first five rules, the first of the folders to read, rules beside a command that
 * has an ask rule, and rules for changing files that no rule allows. A stream then suggests nothing.
 */
function mayLeaveSomeOut(rules: Rule[], command: string): boolean {
  if (rules.some(({ toolName }) => toolName === 'Read')) return true;
  const starts = rules.map(({ ruleContent = '' }) => `${ruleContent.replace(/ \*$/, '')} `);
  const isCovered = (part: string): boolean =>
    ONLY_READS.test(part) || (!CHANGES_FILES.test(part) && starts.some((start) => `${part} `.startsWith(start)));
  return isList(command) && !partsOf(command).every(isCovered);
}

function isList(command: string): boolean {
  return partsOf(command.replace(QUOTED_TEXT, '')).length > 1;
}

function partsOf(command: string): string[] {
  return command
    .replace(HARMLESS, '')
    .split(SEPARATOR)
    .flatMap((part) => part.trim() || []);
}

function suggestions(request: JsonObject, type: string): JsonObject[] {
  return asArray(request.permission_suggestions)
    .filter(isObject)
    .filter((suggestion) => suggestion.type === type);
}
