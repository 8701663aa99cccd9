import {
  ChannelType,
  DiscordAPIError,
  Events,
  type Guild,
  type GuildBasedChannel,
  OverwriteType,
  PermissionFlagsBits,
  RESTJSONErrorCodes as Code,
  Routes,
} from 'discord.js';
import type { Agent } from '../api/agents';
import { Emitter } from '../base/emitter';
import { HailtreeError } from '../base/errors';
import { Serial } from '../base/serial';
import { bareId, machineOf } from '../conversation/machines';
import { BOT_PERMISSION_BITS, BOT_PERMISSIONS, inviteUrl } from '../discord-app/application';
import type { Login } from './bot';
import type { Binding, Change } from './records';

const ALERTS_CHANNEL = 'needs-you';
const CATEGORY_SIZE = 50;
const MEMBER_BITS = BOT_PERMISSION_BITS & ~PermissionFlagsBits.ManageChannels;

/** This machine's place on Discord: its server, its private category, and which channel is which agent's. */
export class Server {
  private readonly changed = new Emitter();
  /** Channels were linked or unlinked. */
  readonly onDidChange = this.changed.event;

  /** Two requests at once must not make two channels. */
  private readonly changes = new Serial();

  constructor(private readonly login: Login) {
    const { client } = login;
    const events = [
      Events.GuildCreate,
      Events.GuildDelete,
      Events.GuildUpdate,
      Events.GuildAvailable,
      Events.GuildRoleUpdate,
      Events.GuildMemberUpdate,
      Events.ShardReady,
    ] as const;
    for (const event of events) client.on(event, () => this.checkHealth());
    client.on(Events.ChannelDelete, ({ id }) => this.forgetChannel(id));
    this.checkHealth();
  }

  get binding(): Binding | undefined {
    return this.login.records.get('binding', '');
  }

  /** The id of #needs-you, while it exists. */
  get alertsId(): string | undefined {
    const id = this.binding?.alertsId;
    return id && this.login.records.get('cursor', id) ? id : undefined;
  }

  channelOf(agent: string | null): string | undefined {
    return agent === null ? undefined : this.login.records.get('link', agent)?.channelId;
  }

  agentOf(channelId: string | null): string | undefined {
    return this.login.records.all('link').find(([, link]) => link.channelId === channelId)?.[0];
  }

  urlOf(channelId: string): string {
    return `https://discord.com/channels/${this.binding?.guildId}/${channelId}`;
  }

  /** Binds a server, and makes what is missing there. Returns the id of #needs-you. */
  setUp(guild: Guild): Promise<string> {
    return this.changes.run(async () => {
      const { records, config } = this.login;
      this.requirePermissions(guild);
      const old = this.binding;
      const existing = (id: string | undefined): GuildBasedChannel | undefined => guild.channels.cache.get(id ?? '');
      const { machineName } = config.value.settings;
      const category =
        existing(old?.categoryId) ??
        (await this.create(guild, { type: ChannelType.GuildCategory, name: `Hailtree · ${machineName}` }));
      const topic = `Sessions on ${machineName} that wait for you.`;
      const alerts =
        existing(this.alertsId) ??
        (await this.create(guild, { type: ChannelType.GuildText, name: ALERTS_CHANNEL, topic, parent: category.id }));

      if (old && old.guildId !== guild.id) for (const [id] of records.all('cursor')) this.forgetChannel(id);
      await records.save(
        ['binding', '', { guildId: guild.id, categoryId: category.id, alertsId: alerts.id }],
        ['cursor', alerts.id, records.get('cursor', alerts.id) ?? alerts.id],
      );
      this.checkHealth();
      this.changed.fire();
      return alerts.id;
    });
  }

  /** Gives an agent a channel, unless it has one, and returns its id. `greet` writes there before anything else does. */
  link({ name, createdAt }: Agent, since: string, greet: (id: string) => Promise<void>): Promise<string> {
    return this.changes.run(async () => {
      const channelId = this.channelOf(name);
      if (channelId) return channelId;
      const guild = this.requireGuild();
      const category = guild.channels.cache.get(this.binding?.categoryId ?? '');
      // Outside the category the channel is as private, since it has overwrites of its own.
      const hasRoom = category?.type === ChannelType.GuildCategory && category.children.cache.size < CATEGORY_SIZE;
      const topic = `Messages here go to the agent ${bareId(name)} on ${machineOf(name) ?? this.login.config.value.settings.machineName}.`;
      const { id } = await this.create(guild, {
        type: ChannelType.GuildText,
        name: name.replace(/[/.]/g, '-').toLowerCase(),
        topic,
        parent: hasRoom ? category.id : null,
      });
      await this.login.records.save(
        ['link', name, { channelId: id, createdAt }],
        ['shown', name, { until: since, runIds: [] }],
        // Ids grow with time, so every message in a channel has a greater one than the channel.
        ['cursor', id, id],
      );
      await greet(id);
      this.changed.fire();
      return id;
    });
  }

  /** Forgets a channel and all that was posted there. Its agent stays. */
  forgetChannel(channelId: string): void {
    const { records } = this.login;
    if (!records.get('cursor', channelId)) return;
    const agent = this.agentOf(channelId);
    const changes: Change[] = [['cursor', channelId, null]];
    if (agent) changes.push(['link', agent, null], ['shown', agent, null], ['setup', agent, null]);
    for (const [id, run] of records.all('run')) if (run.agent === agent) changes.push(['run', id, null]);
    for (const kind of ['ask', 'alert'] as const) {
      for (const [id, posted] of records.all(kind)) if (posted.channelId === channelId) changes.push([kind, id, null]);
    }
    void records.save(...changes);
    this.checkHealth();
    this.changed.fire();
  }

  async deleteChannel(channelId: string): Promise<void> {
    this.forgetChannel(channelId);
    await this.login.client.rest.delete(Routes.channel(channelId));
  }

  /** The bound server, if channels can be made there. */
  requireGuild(): Guild {
    const guild = this.guild;
    if (!guild) throw new HailtreeError('discord-not-set-up', 'Run /setup in your Discord server first.');
    this.requirePermissions(guild);
    return guild;
  }

  private get guild(): Guild | undefined {
    return this.login.client.guilds.cache.get(this.binding?.guildId ?? '');
  }

  private async create(
    guild: Guild,
    channel: {
      type: ChannelType.GuildText | ChannelType.GuildCategory;
      name: string;
      topic?: string;
      parent?: string | null;
    },
  ): Promise<{ id: string }> {
    const { client, application, config } = this.login;
    const members = new Set([client.user.id, application.ownerId, ...config.value.settings.allowedUsers]);
    const permissionOverwrites = [
      { id: guild.id, type: OverwriteType.Role, deny: PermissionFlagsBits.ViewChannel },
      ...[...members].map((id) => ({ id, type: OverwriteType.Member, allow: MEMBER_BITS })),
    ];
    try {
      return await guild.channels.create({ ...channel, permissionOverwrites });
    } catch (error) {
      if (!(error instanceof DiscordAPIError)) throw error;
      const advice: Record<string, string> = {
        [Code.MissingPermissions]: 'Give the bot the Manage Channels permission, in the category too.',
        [Code.MissingAccess]: 'Let the bot view its category.',
        [Code.MaximumNumberOfGuildChannelsReached]: 'The server is full: delete a channel.',
        [Code.TwoFactorAuthenticationIsRequired]: "This server requires two-factor authentication of the bot's owner.",
      };
      throw new HailtreeError(
        'discord-no-channel',
        `Discord did not make the channel. ${advice[error.code] ?? error.message}`,
      );
    }
  }

  private requirePermissions(guild: Guild): void {
    const problem = this.missingPermissions(guild);
    if (problem) throw new HailtreeError('discord-missing-permission', problem);
  }

  private missingPermissions(guild: Guild): string | undefined {
    const held = guild.members.me?.permissions;
    const missing = Object.entries(BOT_PERMISSIONS).flatMap(([name, bit]) => (held && !held.has(bit) ? [name] : []));
    if (missing.length === 0) return undefined;
    return `The bot lacks these permissions: ${missing.join(', ')}. Add them to its role, or invite it again: ${inviteUrl(this.login.application.id)}`;
  }

  private checkHealth(): void {
    const { client, health, application } = this.login;
    const guild = this.guild;
    const invitation = `The bot is in no server yet. Invite it, then run /setup there: ${inviteUrl(application.id)}`;
    health.update({ bot: client.user.username, server: guild?.name ?? null });
    health.setProblem('discord-not-invited', client.guilds.cache.size === 0 ? invitation : undefined);
    health.setProblem('discord-missing-permission', guild && this.missingPermissions(guild));
    health.setProblem(
      'discord-not-set-up',
      guild && this.alertsId ? undefined : `Run /setup in your Discord server, which makes #${ALERTS_CHANNEL}.`,
    );
  }
}
