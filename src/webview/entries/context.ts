import { createContext } from 'preact';

/** The conversation's working folder. */
export const Folder = createContext<string | null>(null);

/** Whether a process holds the conversation. If none does, nothing in it is still running. */
export const IsLive = createContext(true);

/** The labels of the tool calls that an open ask stands for. */
export const AskedCalls = createContext<ReadonlySet<string>>(new Set());

/** The id of the entry that a search found. */
export const FoundEntry = createContext<string | undefined>(undefined);
