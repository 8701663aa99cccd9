import fs from 'node:fs';
import path from 'node:path';
import { makePrivateFolder } from '../base/files';
import { fileLog } from '../base/log';
import { hailtreePaths } from '../base/paths';
import { VERSION } from '../base/version';
import { agentService } from './agents';
import { askService } from './asks';
import { attentionService } from './attention';
import { bridgeService } from './bridge';
import { closeStore, openStore } from './database';
import { removeDrafts } from './drafts';
import { explainFailure } from './failures';
import { takeLock } from './lock';
import { Runner } from './runner';
import { terminalService } from './terminal';

const SERVICES = [askService, bridgeService, agentService, terminalService, attentionService];

const env = { ...process.env };
const paths = hailtreePaths(env);
const log = fileLog(path.join(paths.logs, 'runner.log'));

async function main(): Promise<void> {
  makePrivateFolder(paths.run);
  fs.chmodSync(paths.run, 0o700);
  const lock = takeLock(paths);
  if (!lock) return;
  log.info(`Runner ${VERSION} starts as process ${process.pid} on Node ${process.version}`);

  removeDrafts(paths);
  const { database, problem } = openStore(paths.database);
  if (problem) log.error(problem);
  const problems = problem ? [problem] : [];
  const runner = new Runner({ env, paths, log, database, problems, bundles: __dirname, services: SERVICES });
  runner.onDidClose(() => {
    try {
      closeStore(database);
      lock.dispose();
    } finally {
      process.exit(0);
    }
  });

  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => void runner.close(signal));
  // One stray failure is no reason to cut every agent's run short.
  process.on('unhandledRejection', (error) => explainFailure('A task', error, { log, paths }));
  process.on('uncaughtException', (error) => explainFailure('A callback', error, { log, paths }));
  await runner.start();
}

// The client that started this process reads stderr only until it has connected.
process.stderr.on('error', () => undefined);
main().catch((error: unknown) => {
  const { code, message } = explainFailure('Starting the runner', error, { log, paths });
  process.stderr.write(`${JSON.stringify({ code, message })}\n`, () => process.exit(1));
});
