import type { Client } from 'discord.js';
import type { BridgeConfig } from '../api/bridge';
import type { RunnerClient } from '../api/client';
import type { Cell } from '../base/cell';
import type { Log } from '../base/log';
import type { DiscordApplication } from '../discord-app/application';
import type { Health } from './health';
import type { Records } from './records';

/** What exists once the bot has logged in. */
export interface Login {
  runner: RunnerClient;
  client: Client<true>;
  application: DiscordApplication;
  config: Cell<BridgeConfig>;
  log: Log;
  health: Health;
  records: Records;
}
