import { asArray, asNumber, asObject, asString, isObject, type JsonObject } from '../base/json';
import type { Question } from '../conversation/asks';
import { oneLine } from '../conversation/safe-text';
import type { Todo } from '../conversation/todos';
import type { InputPath, ToolDetail } from '../conversation/tools';
import { fullName } from './own-tool-names';

type EditDetail = Extract<ToolDetail, { kind: 'edit' }>;
type Change = NonNullable<EditDetail['changes']>[number];

/** Enough for a line of a wide terminal. */
const SUBJECT_LENGTH = 400;
const FILE_FIELDS = ['file_path', 'notebook_path'];
/** The fields that the CLI makes absolute before it asks about a call. */
export const PATH_FIELDS = [...FILE_FIELDS, 'path'];
/** The field that says most about a call, in order of preference. */
const TELLING_FIELDS = ['command', 'pattern', ...FILE_FIELDS, 'url', 'query', 'description', 'plan', 'skill'];
const CHANGE_FIELDS = ['old_string', 'new_string', 'replace_all'];
const PLAN_FILE = /[\\/]\.claude[^\\/]*[\\/]plans[\\/][^\\/]+\.md$/;

/** What a call of one of Claude Code's tools does. The model wrote the input, so no field is taken for granted. */
export function toolDetail(name: string, input: JsonObject): ToolDetail {
  const common = {
    subject: subjectOf(input),
    ...('command' in input && { isSubjectCode: true }),
    files: FILE_FIELDS.flatMap((field) => asString(input[field]) ?? []),
    covers: [],
  };
  switch (name) {
    case 'Read': {
      const { offset } = input;
      return {
        ...common,
        kind: 'read',
        line: Number.isInteger(offset) && Number(offset) > 0 ? Number(offset) : undefined,
      };
    }
    case 'Write':
    case 'Edit':
    case 'MultiEdit':
    case 'NotebookEdit':
      return { ...common, kind: 'edit', isPlanDraft: PLAN_FILE.test(common.files[0] ?? ''), ...changesOf(name, input) };
    case 'Bash':
    case 'PowerShell': {
      const command = pathToText(input, 'command');
      return { ...common, kind: 'command', command, purposeField: 'description', covers: ['command'] };
    }
    case 'Glob':
    case 'Grep':
      return { ...common, kind: 'search' };
    case 'WebFetch':
    case 'WebSearch':
      return { ...common, kind: 'fetch' };
    case 'Agent':
    case 'Task': {
      const role = input.subagent_type === 'general-purpose' ? undefined : asString(input.subagent_type);
      return { ...common, kind: 'subagent', role, task: pathToText(input, 'prompt') };
    }
    case 'AskUserQuestion':
      return { ...common, kind: 'question', title: 'Question', questions: questionsIn(input) };
    case 'ExitPlanMode': {
      const plan = pathToText(input, 'plan');
      return { ...common, kind: 'plan', title: 'Plan', plan, covers: ['plan', 'planFilePath'] };
    }
    case 'TodoWrite':
      return { ...common, kind: 'todo-list', todos: todosIn(input) };
    case 'TaskCreate':
      return { ...common, kind: 'todo-add', text: asString(input.subject) };
    case 'TaskUpdate':
      return {
        ...common,
        kind: 'todo-change',
        todoId: String(asString(input.taskId) ?? asNumber(input.taskId)),
        text: asString(input.subject),
        status: todoStatus(input.status),
        isRemoved: input.status === 'deleted',
      };
    case fullName('send_file'): {
      const file = asString(input.path) ?? '';
      return { ...common, kind: 'send-file', title: 'Send file', files: [file], covers: ['path'] };
    }
    case fullName('schedule'):
      return {
        ...common,
        kind: 'schedule',
        title: 'Schedule',
        subject: oneLine(asString(input.prompt) ?? '', SUBJECT_LENGTH),
      };
    default: {
      // `mcp__github__create_issue` is `github: create_issue`.
      const title = name.replace(/^mcp__(.+?)__/, '$1: ');
      return { ...common, kind: 'other', ...(title !== name && { title }) };
    }
  }
}

/** A result's text without the tags that are meant for the model, and what it tells beside that. */
export function readToolOutput(text: string): { output: string; todoId?: string } {
  const output = text.replace(/<\/?tool_use_error>|<system-reminder>[^]*?<\/system-reminder>/g, '');
  const todoId = /^Task #(\w+) created/.exec(output)?.[1];
  return { output, ...(todoId && { todoId }) };
}

function subjectOf(input: JsonObject): string {
  const candidates = [
    asObject(asArray(input.questions)[0])?.question,
    /^\s*#+ (.+)/.exec(asString(input.plan) ?? '')?.[1],
    ...TELLING_FIELDS.map((field) => input[field]),
    ...Object.values(input),
  ];
  return oneLine(candidates.map(asString).find(Boolean) ?? '', SUBJECT_LENGTH);
}

function pathToText(input: JsonObject, field: string): InputPath | undefined {
  return typeof input[field] === 'string' ? [field] : undefined;
}

/** Undefined unless a diff can show all that the call would change. */
function changesOf(name: string, input: JsonObject): Pick<EditDetail, 'changes' | 'covers'> | undefined {
  if (typeof input.file_path !== 'string') return undefined;
  if (name === 'Write') {
    const after = pathToText(input, 'content');
    return after && { changes: [{ after, everywhere: false }], covers: ['file_path', 'content'] };
  }
  if (name === 'Edit') {
    const change = changeAt([], input);
    return change && { changes: [change], covers: ['file_path', ...CHANGE_FIELDS] };
  }
  if (name !== 'MultiEdit' || !Array.isArray(input.edits)) return undefined;
  const changes = input.edits.flatMap((edit, index) => {
    const hasNoMore = isObject(edit) && Object.keys(edit).every((field) => CHANGE_FIELDS.includes(field));
    return (hasNoMore && changeAt(['edits', index], edit)) || [];
  });
  return changes.length === input.edits.length ? { changes, covers: ['file_path', 'edits'] } : undefined;
}

function changeAt(path: InputPath, { old_string, new_string, replace_all }: JsonObject): Change | undefined {
  if (typeof old_string !== 'string' || typeof new_string !== 'string') return undefined;
  return { before: [...path, 'old_string'], after: [...path, 'new_string'], everywhere: Boolean(replace_all) };
}

function questionsIn(input: JsonObject): Question[] {
  const textOf = (value: unknown): string => asString(value) ?? '';
  return asArray(input.questions)
    .filter(isObject)
    .map(({ question, header, options, multiSelect }) => ({
      question: textOf(question),
      header: textOf(header),
      options: asArray(options)
        .filter(isObject)
        .map(({ label, description }) => ({ label: textOf(label), description: textOf(description) })),
      multiSelect: multiSelect === true,
    }));
}

function todosIn({ todos }: JsonObject): Todo[] | undefined {
  if (!Array.isArray(todos)) return undefined;
  return todos
    .filter(isObject)
    .flatMap(({ content, status }) =>
      typeof content === 'string' ? { text: content, status: todoStatus(status) ?? 'pending' } : [],
    );
}

function todoStatus(value: unknown): Todo['status'] | undefined {
  return value === 'pending' || value === 'in_progress' || value === 'completed' ? value : undefined;
}
