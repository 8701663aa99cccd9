import { asArray, asObject, asString, isObject, type JsonObject } from '../base/json';
import { type Ask, askKindOf, questionsOf, type Settlement } from '../conversation/asks';

/** `request` is a stream's `can_use_tool` request or a `PermissionRequest` hook's input. They differ in one name. */
export function askFields(request: JsonObject): Pick<Ask, 'kind' | 'tool' | 'input' | 'rules'> {
  const tool = asString(request.tool_name) ?? 'Tool';
  return { kind: askKindOf(tool), tool, input: inputOf(request), rules: suggestedRules(request).map(ruleText) };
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
