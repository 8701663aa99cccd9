import { createContext } from 'preact';
import type { Todo } from '../../conversation/todos';

/** The conversation's working folder. */
export const Folder = createContext<string | null>(null);

/** Whether a process holds the conversation. If none does, nothing in it is still running. */
export const IsLive = createContext(true);

/** The labels of the tool calls that an open ask stands for. */
export const AskedCalls = createContext<ReadonlySet<string>>(new Set());

/** See `todosAfterSteps`. */
export const TodosAfterSteps = createContext<ReadonlyMap<string, Todo[] | null>>(new Map());

/** The id of the entry that a search found. */
export const FoundEntry = createContext<string | undefined>(undefined);

/** Whether messages can be undone now. */
export const CanUndo = createContext(false);

/** The id of the entry that ends the last turn. */
export const LastRunEnd = createContext<string | undefined>(undefined);
