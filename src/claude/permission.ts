import { asArray, asObject, asString, type JsonObject } from '../base/json';
import { type Ask, type AskKind, type Question, questionsOf, type Settlement } from '../conversation/asks';
import { formOf } from '../conversation/forms';
import { plainText } from '../conversation/safe-text';
import type { ToolDetail } from '../conversation/tools';
import { elicitationResult, formAskedIn } from './elicitation';
import { type Rule, rulesSuffice, ruleText, suggestedRules } from './suggested-rules';
import { toolDetail } from './tools';

const UNTOLD_WARNING =
  'Claude Code offers no rule for this command, as it does for dangerous ones. Any warning is shown only in its terminal.';
/** The reason for any command without a rule. As a warning it would drown the real ones. */
const USUAL_REASON = 'This command requires approval';
const NEEDS_A_PERSON = 'Claude Code wants a person to look at this request.';

type Asked = Pick<Ask, 'kind' | 'tool' | 'input' | 'detail'>;
type Caution = Pick<Ask, 'warning' | 'defaultToNo'>;

/** Whether a stream's control request is one for a person. */
export function isAskRequest(request: JsonObject): boolean {
  return request.subtype === 'can_use_tool' || formAskedIn(request) !== undefined;
}

export function askKindOf({ kind }: ToolDetail): AskKind {
  return kind === 'question' || kind === 'plan' ? kind : 'permission';
}

/** `request` is a stream's control request or a hook's input. They differ in one name, and only a hook's has `cwd`. */
export function askFields(request: JsonObject, cwd = asString(request.cwd)): Asked & Caution & Pick<Ask, 'rules'> {
  const asked = askedIn(request);
  const rules = offeredRules(request, asked, cwd);
  return { ...asked, rules: rules.map(ruleText), ...cautionIn(request, asked) };
}

export function askedIn(request: JsonObject): Asked {
  const form = formAskedIn(request);
  if (form) return form;
  const tool = asString(request.tool_name) ?? 'Tool';
  const input = asObject(request.input ?? request.tool_input) ?? {};
  const detail = toolDetail(tool, input);
  return { kind: askKindOf(detail), tool, input, detail };
}

function cautionIn(request: JsonObject, { kind, detail }: Asked): Caution {
  // A hook is told no reason. All that it sees of one is that nothing is suggested.
  const isUntold =
    request.hook_event_name && detail.kind === 'command' && asArray(request.permission_suggestions).length === 0;
  // Every question and plan has this flag, and is answered on its card anyway.
  const needsPerson = request.requires_user_interaction === true && kind === 'permission';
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
export function decisionFor(request: JsonObject, settlement: Settlement, cwd = asString(request.cwd)): JsonObject {
  const asked = askedIn(request);
  const form = formOf(asked);
  if (form) return elicitationResult(form, settlement);
  const { outcome, message, choices } = settlement;
  if (outcome !== 'allow' && outcome !== 'always') {
    return { behavior: 'deny', message: message?.trim() || 'The user denied this.' };
  }
  const rules = outcome === 'always' ? offeredRules(request, asked, cwd) : [];
  // An input from a hook is checked anew, so the dialog for a protected file or an ask rule would stay.
  const keepsInput = asked.kind === 'permission' && request.hook_event_name !== undefined;
  return {
    behavior: 'allow',
    ...(!keepsInput && { updatedInput: allowedInput(asked, choices ?? []) }),
    ...(rules.length > 0 && {
      updatedPermissions: [{ type: 'addRules', rules, behavior: 'allow', destination: 'session' }],
    }),
  };
}

function offeredRules(request: JsonObject, { kind }: Asked, cwd: string | undefined): Rule[] {
  return kind === 'permission' && rulesSuffice(request, cwd) ? suggestedRules(request) : [];
}

function allowedInput(asked: Asked, choices: string[][]): JsonObject {
  switch (asked.kind) {
    case 'permission':
    case 'plan':
    case 'form':
      return asked.input;
    case 'question':
      return { ...asked.input, answers: answersTo(questionsOf(asked), choices) };
  }
}

function answersTo(questions: Question[], choices: string[][]): Record<string, string> {
  return Object.fromEntries(
    questions.map(({ question }, index) => [
      question,
      (choices[index] ?? []).filter((choice) => choice.trim()).join(', '),
    ]),
  );
}
