import { MessageFlags } from 'discord.js';
import type { Ask } from '../../conversation/asks';
import type { Form } from '../../conversation/forms';
import type { Bridge } from '../bridge';
import type { ControlInteraction } from '../interactions';
import { fieldOf, recordOf } from './entered';
import { formLayout, formModal } from './form-post';

/** Handles a form's controls. What is entered is saved before it is sent, so that a bad value loses none of it. */
export async function fillInForm(
  bridge: Bridge,
  interaction: ControlInteraction,
  ask: Ask,
  form: Form,
  [action, position]: (string | undefined)[],
): Promise<void> {
  const record = recordOf(bridge, ask, interaction);
  const earlier = record?.choices ?? [];
  if (action === 'fill' && interaction.isButton()) {
    return interaction.showModal(formModal(ask.id, form, Number(position), earlier));
  }

  const choices = form.fields.map(({ options }, index) => {
    if (interaction.isStringSelectMenu() && String(index) === position) {
      const chosen = interaction.values.flatMap((at) => options[Number(at)]?.value ?? []);
      return chosen.length > 0 ? chosen : [''];
    }
    const written = fieldOf(interaction, String(index));
    return written === undefined ? (earlier[index] ?? []) : [written];
  });
  const saved = record && bridge.records.save(['ask', ask.id, { ...record, choices }]);
  const isModal = interaction.isModalSubmit();
  await (isModal ? interaction.deferReply({ flags: MessageFlags.Ephemeral }) : interaction.deferUpdate());
  await saved;

  const isWholeForm = isModal && formLayout(form).pages[0]?.length === form.fields.length;
  if (action === 'send' || isWholeForm) {
    await bridge.runner.call('ask/answer', { id: ask.id, user: interaction.user.username, decision: 'allow', choices });
  }
  if (isModal) await interaction.editReply(isWholeForm ? 'Sent.' : 'Noted. Press Send once the form is complete.');
}
