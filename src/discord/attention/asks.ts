import { setTimeout as sleep } from 'node:timers/promises';
import { MessageFlags } from 'discord.js';
import { errorCode, HailtreeError } from '../../base/errors';
import { outageText } from '../../client/machine-labels';
import { choicesText } from '../../conversation/ask-text';
import { type Answer, type Ask, questionsOf, type Settlement } from '../../conversation/asks';
import { formOf } from '../../conversation/forms';
import { settlementLabel } from '../../conversation/labels';
import { machineOf } from '../../conversation/machines';
import { type Bridge, isCutOff, mayShow } from '../bridge';
import { type ControlInteraction, replyOf } from '../interactions';
import { persistByMachine, unlessShutOut } from '../persist';
import type { AskRecord } from '../records';
import { literal } from '../text/markdown';
import { askModal, askPost, confirmationPost } from './ask-post';
import { placeOf } from './describe';
import { fillInForm } from './form-answer';
import { fieldOf, recordOf } from './entered';

/** An ask follows the text that led to it, but does not wait for a channel that is stuck. */
const TEXT_WAIT_MS = 5000;
const MARKS = { allow: '✅', always: '✅', deny: '🚫', withdrawn: '↩️' };

/** Keeps a message for each open ask: in its agent's channel, or after the alert delay in #needs-you. */
export class Asks {
  readonly update: () => Promise<void>;

  private readonly open = new Map<string, Ask>();
  private readonly settlements = new Map<string, Settlement>();
  private isLoaded = false;

  constructor(
    private readonly bridge: Bridge,
    private readonly showText: (agent: string) => Promise<void> | undefined,
  ) {
    const { runner, records, log } = bridge;
    const machines = (): (string | null)[] =>
      [...this.open.keys(), ...records.all('ask').map(([id]) => id)].map(machineOf);
    this.update = persistByMachine('Showing asks', log, machines, (machine) => this.show(machine));
    runner.on('ask/opened', (ask) => {
      this.open.set(ask.id, ask);
      void this.update();
    });
    runner.on('ask/settled', ({ ask, settlement }) => {
      this.open.delete(ask.id);
      // Its message stays, for when it is back.
      if (settlement.by === 'unreachable') return;
      this.settlements.set(ask.id, formOf(ask) ? withoutChoices(settlement) : settlement);
      void this.update();
    });
    void this.update();
  }

  /** Handles an ask's buttons, selects and modals. */
  async control(interaction: ControlInteraction, [action, id = '', question]: string[]): Promise<void> {
    const { records, runner } = this.bridge;
    if (!this.isLoaded) await this.load();
    const away = this.bridge.machines.value.find(({ name, reachable }) => name === machineOf(id) && !reachable);
    if (away) throw new HailtreeError('machine-unreachable', `${outageText(away)} Answer again once it is back.`);
    const ask = this.open.get(id);
    if (!ask || !mayShow(this.bridge, ask))
      throw new HailtreeError('ask-not-found', 'This can no longer be answered here.');
    const form = formOf(ask);
    if (form && action !== 'deny') return fillInForm(this.bridge, interaction, ask, form, [action, question]);
    if (action === 'write' && interaction.isButton()) return interaction.showModal(askModal(ask));
    if (action === 'confirm') {
      await interaction.deferReply({ flags: MessageFlags.Ephemeral });
      return void (await interaction.editReply(replyOf(confirmationPost(ask))));
    }

    const answer = (reply: Answer): Promise<void> =>
      runner.call('ask/answer', { id, user: interaction.user.username, ...reply });
    if (interaction.isButton()) {
      await interaction.deferUpdate();
      const decision = action === 'allow' || action === 'always' ? action : 'deny';
      await answer({ decision });
      // A message that only the user sees is not on record, so nothing else would conclude it.
      if (interaction.message.flags.has(MessageFlags.Ephemeral)) {
        await interaction.editReply(replyOf({ content: decision === 'deny' ? 'Denied.' : 'Allowed.' }));
      }
      return;
    }

    const questions = questionsOf(ask);
    const record = recordOf(this.bridge, ask, interaction);
    const choices = questions.map(({ options }, index) => {
      if (interaction.isStringSelectMenu() && String(index) === question) {
        return interaction.values.flatMap((position) => options[Number(position)]?.label ?? []);
      }
      const written = fieldOf(interaction, String(index));
      return written ? [written] : (record?.choices?.[index] ?? []);
    });
    const saved = record && action !== 'noted' && records.save(['ask', id, { ...record, choices }]);
    await (interaction.isModalSubmit()
      ? interaction.deferReply({ flags: MessageFlags.Ephemeral })
      : interaction.deferUpdate());
    await saved;

    const isComplete = action === 'noted' || choices.every((chosen) => chosen.length > 0);
    if (isComplete)
      await answer(
        action === 'noted'
          ? { decision: 'deny', message: fieldOf(interaction, 'note') }
          : { decision: 'allow', choices },
      );
    if (interaction.isModalSubmit())
      await interaction.editReply(isComplete ? 'Sent.' : 'Noted. It is sent once every question has an answer.');
  }

  private async load(): Promise<void> {
    for (const ask of await this.bridge.runner.call('ask/list')) this.open.set(ask.id, ask);
    this.isLoaded = true;
  }

  private async show(machine: string | null): Promise<void> {
    const { records, sessions } = this.bridge;
    const isOfMachine = (id: string): boolean => machineOf(id) === machine;
    if (machine && (!sessions.value || isCutOff(this.bridge, machine))) return;
    if (!this.isLoaded) await this.load();
    const settled = [...this.settlements.keys()].filter(isOfMachine);
    for (const [id, record] of records.all('ask').filter(([id]) => isOfMachine(id))) {
      const ask = this.open.get(id);
      if (!ask || !mayShow(this.bridge, ask)) await unlessShutOut(this.conclude(id, record));
    }
    for (const id of settled) if (!records.get('ask', id)) this.settlements.delete(id);
    const shown = [...this.open.values()].filter((ask) => isOfMachine(ask.id) && mayShow(this.bridge, ask));
    await Promise.all(shown.map((ask) => unlessShutOut(this.post(ask))));
  }

  private async post(ask: Ask): Promise<void> {
    const { records, server, poster, due, application, sessions } = this.bridge;
    const { ownerId } = application;
    const record = records.get('ask', ask.id);
    if (record) {
      if (record.hasPinged || !due.value.isAway) return;
      // A mention that an edit adds pings nobody.
      const reminder = { content: `<@${ownerId}> This still waits for you.`, ping: ownerId, replyTo: record.messageId };
      await poster.send(record.channelId, `remind ${ask.id}`, reminder);
      const latest = records.get('ask', ask.id);
      return latest && records.save(['ask', ask.id, { ...latest, hasPinged: true }]);
    }

    const ownChannel = server.channelOf(ask.agent);
    const isDue = due.value.asks.includes(ask.id) && sessions.value;
    const channelId = ownChannel ?? (isDue && server.alertsId);
    if (!channelId) return;
    if (ask.agent) await Promise.race([this.showText(ask.agent), sleep(TEXT_WAIT_MS)]);
    const isAwaited = records.get('run', ask.runId ?? '')?.isAwaited;
    const hasPinged = due.value.isAway || isAwaited || (await this.runOf(ask.runId))?.origin === 'discord';
    if (!this.open.has(ask.id)) return;

    const session = sessions.value?.find(({ sessionId }) => sessionId === ask.sessionId);
    const lead = [hasPinged && `<@${ownerId}>`, !ownChannel && placeOf(this.bridge, { ...ask, ...session })]
      .filter(Boolean)
      .join(' ');
    const { id: messageId } = await poster.send(channelId, `ask ${ask.id}`, {
      ...askPost(ask, lead),
      ping: ownerId,
      isSilent: !hasPinged,
    });
    await records.save([
      'ask',
      ask.id,
      { ...records.get('ask', ask.id), channelId, messageId, runId: ask.runId, hasPinged },
    ]);
  }

  private async conclude(id: string, record: AskRecord): Promise<void> {
    // An agent's run knows who answered while no bridge was listening.
    const stored = this.settlements.has(id)
      ? undefined
      : (await this.runOf(record.runId))?.asks.find((ask) => ask.id === id);
    const settlement = stored ? withoutChoices(stored) : this.settlements.get(id);
    const unknown = this.open.has(id)
      ? '🔒 Terminal sessions are no longer shared: answer it there.'
      : '↩️ No longer open';
    await this.bridge.poster.conclude(record, settlement ? settlementLine(settlement) : unknown, { ifOpen: true });
    await this.bridge.records.save(['ask', id, null]);
  }

  private async runOf(runId: string | null) {
    if (!runId) return undefined;
    return this.bridge.runner.call('run/get', { runId }).catch((error: unknown) => {
      if (errorCode(error) !== 'run-not-found' && errorCode(error) !== 'machine-not-found') throw error;
      return undefined;
    });
  }
}

/** A form's values may be secrets, and a run does not say which of its asks were forms. */
function withoutChoices(settlement: Settlement): Settlement {
  return { ...settlement, choices: settlement.choices && [] };
}

function settlementLine(settlement: Settlement): string {
  const detail = choicesText(settlement.choices ?? [], ' · ') || settlement.message;
  // Claude Code does not tell how its own dialog was answered.
  const mark = settlement.by === 'terminal' || settlement.by === 'window' ? '⌨️' : MARKS[settlement.outcome];
  return `${mark} **${literal(settlementLabel(settlement), 70)}**${detail ? `: ${literal(detail, 70)}` : ''}`;
}
