import type { VNode } from 'preact';
import { useId } from 'preact/hooks';
import type { Question } from '../../conversation/asks';
import { revealInvisible } from '../../conversation/safe-text';
import { isComposing } from '../controls';
import type { AskInputs } from '../needs-you/messages';

/** What is chosen for one question: options by their index, and free text. */
type Selection = AskInputs['selections'][number];

interface QuestionsProps {
  questions: Question[];
  selections: Selection[];
  onChange: (selections: Selection[]) => void;
  onSubmit: () => void;
}

export function Questions({ questions, selections, onChange, onSubmit }: QuestionsProps): VNode {
  const id = useId();
  return (
    <div onKeyDown={(event) => event.key === 'Enter' && !isComposing(event) && onSubmit()}>
      {questions.map(({ question, header, options, multiSelect }, at) => {
        const { options: chosen = [], other = '' } = selections[at] ?? {};
        const set = (selection: Selection): void => onChange(selections.with(at, selection));
        const toggle = (index: number): void => {
          const toggled = chosen.includes(index) ? chosen.filter((each) => each !== index) : [...chosen, index];
          set({ options: multiSelect ? toggled : [index], other });
        };
        return (
          <fieldset key={at}>
            <legend>
              {header && <span class="badge">{revealInvisible(header)}</span>} {revealInvisible(question)}
            </legend>
            {options.map(({ label, description }, index) => (
              <label key={index} class="option">
                <input
                  type={multiSelect ? 'checkbox' : 'radio'}
                  name={`${id}-${at}`}
                  checked={chosen.includes(index)}
                  onChange={() => toggle(index)}
                />
                <span>
                  {revealInvisible(label)} <span class="muted">{revealInvisible(description)}</span>
                </span>
              </label>
            ))}
            <input
              type="text"
              aria-label="Your own answer"
              placeholder="Your own answer"
              class={!multiSelect && chosen.length > 0 ? 'set-aside' : undefined}
              value={other}
              onInput={({ currentTarget }) => set({ options: multiSelect ? chosen : [], other: currentTarget.value })}
            />
          </fieldset>
        );
      })}
    </div>
  );
}

/** The labels and free text for each question, as an answer takes them. */
export function choicesOf(questions: Question[], selections: Selection[]): string[][] {
  return questions.map(({ options, multiSelect }, at) => {
    const { options: chosen = [], other = '' } = selections[at] ?? {};
    const labels = options.filter((_, index) => chosen.includes(index)).map(({ label }) => label);
    // Where there is one answer, a chosen option sets the text aside.
    return other.trim() && (multiSelect || labels.length === 0) ? [...labels, other.trim()] : labels;
  });
}
