import { errorCode, errorMessage, HailtreeError } from '../../base/errors';
import { warn } from '../output';
import { confirm, ownKeyboard } from './questions';

const CONSENTS: Record<string, { flag: 'trust' | 'fork'; question: string }> = {
  'folder-not-trusted': { flag: 'trust', question: 'Trust this folder?' },
  'session-live': { flag: 'fork', question: 'Continue from a copy of it?' },
};

/** For making an agent. On a terminal, a refusal that one more flag would lift becomes a question. */
export async function withConsent<Wanted extends { trust?: boolean; fork?: boolean }, Made>(
  wanted: Wanted,
  make: (agreed: Wanted) => Promise<Made>,
  keyboardOf = ownKeyboard,
): Promise<Made> {
  try {
    return await make(wanted);
  } catch (error) {
    const consent = CONSENTS[errorCode(error) ?? ''];
    const keyboard = consent && !wanted[consent.flag] && keyboardOf();
    if (!keyboard) throw error;
    warn(errorMessage(error));
    if (!(await confirm(keyboard, consent.question))) throw new HailtreeError('cancelled', 'No agent was created.');
    return withConsent({ ...wanted, [consent.flag]: true }, make, keyboardOf);
  }
}
