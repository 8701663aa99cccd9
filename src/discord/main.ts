import { once } from 'node:events';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from 'discord.js';
import { connect } from '../api/client';
import { Cell } from '../base/cell';
import { errorMessage } from '../base/errors';
import { fileLog, type Log } from '../base/log';
import { hailtreePaths } from '../base/paths';
import { Health } from './health';
import { createClient, findApplication, logIn } from './login';
import { obeyProxy } from './proxy';
import { Records } from './records';
import { serve } from './serve';

const LOG_OUT_TIMEOUT_MS = 1500;

let client: Client | undefined;

/** The runner sends the token on stdin, and closes stdin to end the bridge. So does the runner's death. */
async function main(): Promise<void> {
  const input = createInterface({ input: process.stdin }).on('close', () => void leave());
  const [token] = (await once(input, 'line')) as [string];
  const log = bridgeLog(token);
  const logStray = (error: unknown): void => log.error((error instanceof Error && error.stack) || errorMessage(error));
  process.on('unhandledRejection', logStray);

  const runner = await connect({
    surface: 'discord',
    env: process.env,
    configDirs: [],
    allMachines: true,
    reconnects: true,
  });
  if (!runner) return leave();
  void runner.closed.then(leave);
  const config = new Cell(await runner.call('bridge/attach', { pid: process.pid }));
  runner.on('bridge/config', (changed) => {
    config.set(changed);
    void runner.call('client/update', changed.context);
  });
  await runner.call('client/update', config.value.context);

  const health = new Health(runner);
  health.onDidGiveUp(() => void leave());
  try {
    const { proxy } = config.value;
    const application = await findApplication(token, proxy, health);
    const records = await Records.load(runner, application.id);
    client = createClient(runner, health, await obeyProxy(proxy));
    const ready = await logIn(client, token, { application, proxy, health, log });
    serve({ runner, client: ready, application, config, log, health, records });
    health.update({ state: 'online' });
  } catch (error) {
    await health.giveUp(error);
  }
}

/** `destroy` neither ends a client that is reconnecting nor always returns, so the process has to go. */
async function leave(): Promise<never> {
  await Promise.race([client?.destroy().catch(() => undefined), sleep(LOG_OUT_TIMEOUT_MS)]);
  process.exit(0);
}

function bridgeLog(token: string): Log {
  const log = fileLog(path.join(hailtreePaths(process.env).logs, 'bridge.log'));
  const writer = (level: keyof Log) => (message: string) => log[level](message.replaceAll(token, '[token]'));
  return { info: writer('info'), warn: writer('warn'), error: writer('error') };
}

main().catch((error: unknown) => process.stderr.write(errorMessage(error), () => process.exit(1)));
