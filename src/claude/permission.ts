import { asArray, asObject, asString, isObject, type JsonObject } from '../base/json';
import { type Ask, askKindOf, questionsOf, type Settlement } from '../conversation/asks';
import { plainText } from '../conversation/safe-text';

const UNTOLD_WARNING =
  'Claude Code offers no rule for this command, as it does for dangerous ones. Any warning is shown only in its terminal.';
/** The reason for any command without a rule. As a warning it would drown the real ones. */
const USUAL_REASON = 'This command requires approval';
const NEEDS_A_PERSON = 'Claude Code wants a person to look at this request.';

/** `request` is a stream's `can_use_tool` request or a `PermissionRequest` hook's input. They differ in one name. */
export function askFields(request: JsonObject): Pick<Ask, 'kind' | 'tool' | 'input' | 'rules' | keyof Caution> {
  const tool = asString(request.tool_name) ?? 'Tool';
  const rules = suggestedRules(request).map(ruleText);
  return { kind: askKindOf(tool), tool, input: inputOf(request), rules, ...cautionIn(request, tool) };
}

type Caution = Pick<Ask, 'warning' | 'defaultToNo'>;

function cautionIn(request: JsonObject, tool: string): Caution {
  // A hook is told no reason. All that it sees of one is that nothing is suggested.
  const isUntold =
    request.hook_event_name && /^(Bash|PowerShell)$/.test(tool) && asArray(request.permission_suggestions).length === 0;
  // Every question and plan has this flag, and is answered on its card anyway.
  const needsPerson = request.requires_user_interaction === true && askKindOf(tool) === 'permission';
  const said = plainText(asString(request.decision_reason) ?? '').trim();
  const reason = said === USUAL_REASON ? '' : said;
  // That is how the CLI marks a dangerous `rm`. With no reason, it only means that the command cannot be checked.
  const isDangerous = reason !== '' && request.classifier_approvable === false;
  return {
    warning: reason || (isUntold ? UNTOLD_WARNING : needsPerson ? NEEDS_A_PERSON : null),
    defaultToNo: !!isUntold || needsPerson || isDangerous || request.default_to_no === true,
  };
}

/** The CLI's form of an answer, for the stream and the hook alike. Its rules last for that one session. */
export function permissionDecision(request: JsonObject, { outcome, message, choices }: Settlement): JsonObject {
  if (outcome !== 'allow' && outcome !== 'always') {
    return { behavior: 'deny', message: message?.trim() || 'The user denied this.' };
  }
  const input = inputOf(request);
  const isQuestion = askKindOf(asString(request.tool_name) ?? '') === 'question';
  const rules = outcome === 'always' ? suggestedRules(request) : [];
  return {
    behavior: 'allow',
    updatedInput: isQuestion ? { ...input, answers: answersTo(input, choices ?? []) } : input,
    ...(rules.length > 0 && {
      updatedPermissions: [{ type: 'addRules', rules, behavior: 'allow', destination: 'session' }],
    }),
  };
}

interface Rule {
  toolName: string;
  ruleContent?: string;
}

function inputOf(request: JsonObject): JsonObject {
  return asObject(request.input ?? request.tool_input) ?? {};
}

/** The other suggestions, a looser mode or a whole folder, would allow far more than the request shows. */
function suggestedRules(request: JsonObject): Rule[] {
  if (askKindOf(asString(request.tool_name) ?? '') !== 'permission') return [];
  if (request.suppress_always_allow_rule === true || request.requires_user_interaction === true) return [];
  return asArray(request.permission_suggestions)
    .filter(isObject)
    .filter(({ type, behavior }) => type === 'addRules' && behavior === 'allow')
    .flatMap(({ rules }) => asArray(rules).filter(isObject))
    .flatMap(({ toolName, ruleContent }) =>
      typeof toolName === 'string' ? [{ toolName, ruleContent: asString(ruleContent) }] : [],
    );
}

/** A rule as settings files spell it. */
function ruleText({ toolName, ruleContent }: Rule): string {
  return ruleContent ? `${toolName}(${ruleContent.replace(/[\\()]/g, '\\$&')})` : toolName;
}

function answersTo(input: JsonObject, choices: string[][]): Record<string, string> {
  return Object.fromEntries(
    questionsOf(input).map(({ question }, index) => [
      question,
      (choices[index] ?? []).filter((choice) => choice.trim()).join(', '),
    ]),
  );
}
