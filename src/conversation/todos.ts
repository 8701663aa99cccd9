import type * as z from 'zod/mini';
import type { todoSchema } from './event-schema';
import type { Entry, ToolEntry } from './reducer';

export type Todo = z.infer<typeof todoSchema>;

/** The whole list, if the call sets it. */
export function todosOf({ detail, state }: ToolEntry): Todo[] | undefined {
  return detail.kind === 'todo-list' && state !== 'failed' ? detail.todos : undefined;
}

/** The to-do list as it stands. Claude Code either writes it whole, or adds and changes to-dos one by one. */
export function currentTodos(entries: readonly Entry[]): Todo[] {
  const todos = new Map<string, Todo>();
  for (const entry of entries) applyCall(todos, entry);
  return [...todos.values()];
}

/** Whether it adds or changes a single to-do. */
export function isTodoStep(entry: Entry): boolean {
  return entry.type === 'tool' && (entry.detail.kind === 'todo-add' || entry.detail.kind === 'todo-change');
}

/** The list as each step has left it, by the step's id. Of steps in a row the last has it, and the others have null. */
export function todosAfterSteps(entries: readonly Entry[]): Map<string, Todo[] | null> {
  const todos = new Map<string, Todo>();
  const lists = new Map<string, Todo[] | null>();
  let lastStep: string | undefined;
  for (const entry of entries) {
    const isStep = applyCall(todos, entry) && isTodoStep(entry) && todos.size > 0;
    if (isStep) lists.set(entry.id, [...todos.values()]);
    if (isStep && lastStep) lists.set(lastStep, null);
    lastStep = isStep ? entry.id : undefined;
  }
  return lists;
}

/** Returns whether the entry has changed the list. */
function applyCall(todos: Map<string, Todo>, entry: Entry): boolean {
  if (entry.type !== 'tool') return false;
  const whole = todosOf(entry);
  if (whole) {
    todos.clear();
    whole.forEach((todo, index) => todos.set(`#${index}`, todo));
    return true;
  }
  if (entry.state !== 'done') return false;
  const { detail } = entry;
  if (detail.kind === 'todo-add' && detail.text !== undefined) {
    todos.set(entry.todoId ?? entry.id, { text: detail.text, status: 'pending' });
    return true;
  }
  const todo = detail.kind === 'todo-change' && todos.get(detail.todoId);
  if (!todo) return false;
  if (detail.isRemoved) todos.delete(detail.todoId);
  else todos.set(detail.todoId, { text: detail.text ?? todo.text, status: detail.status ?? todo.status });
  return true;
}
