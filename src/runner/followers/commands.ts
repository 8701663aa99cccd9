import { execFile } from 'node:child_process';
import path from 'node:path';
import type { COMMAND_METHODS } from '../../api/commands';
import { errorMessage, HailtreeError } from '../../base/errors';
import { userHome } from '../../base/paths';
import { SQLITE_BINDING_VARIABLE } from '../../base/sqlite';
import { COMMANDS_RUN_THERE } from '../../conversation/machines';
import type { RunnerContext, Service } from '../service';

const MAX_OUTPUT_BYTES = 30 * 1024 * 1024;
const TIMEOUT_MS = 600_000;

/** Runs this machine's own `hailtree` for another machine, for what takes no runner and so has no method. */
export function commandService(context: RunnerContext): Service<typeof COMMAND_METHODS> {
  return {
    handlers: {
      'command/run': ({ args, columns }, peer) => {
        if (!COMMANDS_RUN_THERE.includes(args[0] ?? '')) {
          throw new HailtreeError(
            'not-across',
            `Only these commands are run for another machine: ${COMMANDS_RUN_THERE.join(', ')}.`,
          );
        }
        const env = {
          ...peer.env,
          ELECTRON_RUN_AS_NODE: '1',
          HAILTREE_COLUMNS: columns?.toString(),
          [SQLITE_BINDING_VARIABLE]: context.env[SQLITE_BINDING_VARIABLE],
        };
        const options = {
          env,
          cwd: userHome(env),
          maxBuffer: MAX_OUTPUT_BYTES,
          timeout: TIMEOUT_MS,
          windowsHide: true,
        };
        return new Promise((resolve, reject) => {
          execFile(
            process.execPath,
            [path.join(context.bundles, 'cli.js'), ...args],
            options,
            (error, stdout, stderr) => {
              const code = error ? error.code : 0;
              if (typeof code === 'number') resolve({ stdout, stderr, code });
              else
                reject(
                  new HailtreeError(
                    'command-failed',
                    `The command did not finish: ${errorMessage(error)}. Run it on the machine.`,
                  ),
                );
            },
          ).stdin?.end();
        });
      },
    },
  };
}
