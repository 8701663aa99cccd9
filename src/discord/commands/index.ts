import { LIMITS_COMMAND } from '../limits';
import { SCHEDULE } from '../schedules/command';
import { DIFF } from '../work/diff';
import { MERGE } from '../work/merge';
import { TASK } from '../work/task';
import { UNDO } from '../work/undo';
import { AGENT_COMMANDS } from './agents';
import type { Command } from './command';
import { CONVERSATION_COMMANDS } from './conversation';
import { MODEL } from './model';
import { SESSION_COMMANDS } from './sessions';
import { SETUP } from './setup';
import { SHOW } from './show';

/** All but `/resume`, which is made for each bridge. */
export const COMMANDS: Command[] = [
  SETUP,
  TASK,
  DIFF,
  MERGE,
  UNDO,
  MODEL,
  SCHEDULE,
  LIMITS_COMMAND,
  ...AGENT_COMMANDS,
  ...CONVERSATION_COMMANDS,
  ...SESSION_COMMANDS,
  SHOW,
];
