import type { VNode } from 'preact';
import { useId } from 'preact/hooks';
import { currentValues, expectation, type Form, type FormField, formLink } from '../../conversation/forms';
import { revealInvisible, revealOnOneLine } from '../../conversation/safe-text';
import { isComposing } from '../controls';

interface FormProps {
  form: Form;
  /** What has been entered in each field. */
  values: string[][];
  onChange: (values: string[][]) => void;
  onSubmit: () => void;
}

/** An MCP server's form. The runner checks the values, so every field takes any. */
export function FormFields({ form, values, onChange, onSubmit }: FormProps): VNode {
  const link = formLink(form);
  return (
    <div class="form">
      <p>{revealInvisible(form.message)}</p>
      {form.url !== undefined && (
        <p>
          <span class="muted">Open this address, and then go on:</span>
          <br />
          {link ? <a href={link}>{link}</a> : revealOnOneLine(form.url)}
        </p>
      )}
      <div onKeyDown={(event) => event.key === 'Enter' && !isComposing(event) && onSubmit()}>
        {form.fields.map((field, at) => (
          <Field
            key={at}
            field={field}
            values={currentValues(field, values[at])}
            // An empty list would bring the default back.
            onChange={(entered) => onChange(values.with(at, entered.length > 0 ? entered : ['']))}
          />
        ))}
      </div>
    </div>
  );
}

interface FieldProps {
  field: FormField;
  values: string[];
  onChange: (values: string[]) => void;
}

function Field({ field, values, onChange }: FieldProps): VNode {
  const id = useId();
  const { type, title, description, isRequired, options } = field;
  const isList = type === 'choices';
  const isObvious = type === 'boolean' || type === 'choice';
  const notes = [isRequired ? 'required' : 'optional', !isObvious && expectation(field)].filter(Boolean).join(', ');
  const chosen = options.map(({ value }) => value).filter((value) => values.includes(value));
  const toggled = (value: string): string[] =>
    chosen.includes(value) ? chosen.filter((each) => each !== value) : [...chosen, value];
  return (
    <fieldset>
      <legend>
        <span id={`${id}-title`}>{revealInvisible(title)}</span> <span class="muted">({notes})</span>
      </legend>
      {description && <p class="muted">{revealInvisible(description)}</p>}
      {options.length === 0 && (
        <input
          type="text"
          aria-labelledby={`${id}-title`}
          aria-required={isRequired}
          value={values[0] ?? ''}
          onInput={({ currentTarget }) => onChange([currentTarget.value])}
        />
      )}
      {options.map(({ value, label }, index) => (
        <label key={index} class="option">
          <input
            type={isList ? 'checkbox' : 'radio'}
            name={id}
            checked={chosen.includes(value)}
            onChange={() => onChange(isList ? toggled(value) : [value])}
          />
          <span>{revealInvisible(label)}</span>
        </label>
      ))}
      {isObvious && !isRequired && (
        <label class="option">
          <input type="radio" name={id} checked={chosen.length === 0} onChange={() => onChange([])} />
          <em>No answer</em>
        </label>
      )}
    </fieldset>
  );
}
