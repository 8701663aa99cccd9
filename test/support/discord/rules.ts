// What Discord refuses. The error codes are the documented ones, and the texts are made up.

export const INTENT = { guilds: 1, members: 2, presences: 256, messages: 512, reactions: 1024, content: 32768 };
export const FLAG = { suppressEmbeds: 4, ephemeral: 64, loading: 128 };

export class ApiError extends Error {
  constructor(status, code, message, extra = {}) {
    super(message);
    Object.assign(this, { status, body: { code, message, ...extra } });
  }
}
export const fail = (...args) => {
  throw new ApiError(...args);
};
const length = (text) => [...(text ?? '')].length; // Discord counts code points

/** Throws 50035 with Discord's nested `errors` shape unless `ok`. */
export function must(ok, path, why) {
  if (ok) return;
  const leaf = { _errors: [{ code: 'BASE_TYPE_BAD_LENGTH', message: why }] };
  fail(400, 50035, 'Invalid Form Body', {
    errors: path.split('.').reduceRight((inner, key) => ({ [key]: inner }), leaf),
  });
}
export const sized = (value, path, min, max) => {
  const n = Array.isArray(value) ? value.length : length(value);
  must(n >= min && n <= max, path, `length ${n} is outside ${min}..${max}`);
  return n;
};

export function checkEmbeds(embeds) {
  sized(embeds, 'embeds', 0, 10);
  let total = 0;
  embeds.forEach((e, i) => {
    const count = (text, path, max) => {
      total += sized(text?.trim(), `embeds.${i}.${path}`, 0, max);
    };
    count(e.title, 'title', 256);
    count(e.description, 'description', 4096);
    count(e.footer?.text, 'footer.text', 2048);
    count(e.author?.name, 'author.name', 256);
    sized(e.fields ?? [], `embeds.${i}.fields`, 0, 25);
    e.fields?.forEach((f, j) => {
      count(f.name, `fields.${j}.name`, 256);
      count(f.value, `fields.${j}.value`, 1024);
    });
  });
  must(total <= 6000, 'embeds', `embeds total ${total} exceeds 6000`);
}

export function checkComponents(rows) {
  sized(rows, 'components', 0, 5);
  const seen = new Set();
  rows.forEach((row, i) => {
    must(row.type === 1, `components.${i}.type`, 'only action rows are modelled');
    sized(row.components, `components.${i}.components`, 1, row.components?.every((c) => c.type === 2) ? 5 : 1);
    row.components.forEach((c, j) => {
      const at = `components.${i}.components.${j}`;
      sized(c.label, `${at}.label`, 0, 80);
      if (c.style === 5) return; // link buttons carry no custom_id
      sized(c.custom_id, `${at}.custom_id`, 1, 100);
      must(!seen.has(c.custom_id), `${at}.custom_id`, 'duplicate custom_id');
      seen.add(c.custom_id);
      if (c.type !== 3) return;
      sized(c.options, `${at}.options`, 1, 25);
      c.options.forEach((o, k) =>
        ['label', 'value', 'description'].forEach((key) =>
          sized(o[key], `${at}.options.${k}.${key}`, key === 'description' ? 0 : 1, 100),
        ),
      );
    });
  });
}

export function checkCommand(c, at) {
  must(/^[-_'\p{L}\p{N}]{1,32}$/u.test(c.name) && c.name === c.name.toLowerCase(), `${at}.name`, 'bad name');
  sized(c.description, `${at}.description`, 1, 100);
  sized(c.choices ?? [], `${at}.choices`, 0, 25);
  sized(c.options ?? [], `${at}.options`, 0, 25);
  c.options?.forEach((o, i) => {
    must(
      !o.required || c.options.slice(0, i).every((p) => p.required),
      `${at}.options.${i}`,
      'required options go first',
    );
    checkCommand(o, `${at}.options.${i}`);
  });
}
