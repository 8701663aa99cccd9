export interface FileReference {
  path: string;
  line?: number;
}

const LOCATION = /(?::(\d{1,7})(?:[-:]\d+)?|#L(\d{1,7})(?:-L?\d+)?)$/;
const PATH = /^(?:[A-Za-z]:)?[\p{L}\p{N}_.~@+()[\]/\\-]+$/u;
/** Without a folder, only the ending tells `config.ts` from `config.port`. */
const KNOWN_ENDING =
  /\w\.(?:[cm]?[jt]sx?|jsonc?|mdx?|py|rs|go|java|kt|swift|rb|php|cs|c|h|[ch]pp|s?css|html|vue|svelte|ya?ml|toml|xml|sql|sh|txt|csv|lock|ipynb|png|svg|pdf)$/;

/** `src/a.ts:12` or `a.ts#L12-20` as a path and a line, if the text looks like a file's path. */
export function parseFileReference(text: string): FileReference | undefined {
  if (text.length > 400) return undefined;
  const reference = splitLocation(text);
  const { path } = reference;
  const looksLikeFile = KNOWN_ENDING.test(path) || /[\\/][^\\/]*\.[A-Za-z]\w{0,9}$/.test(path);
  return PATH.test(path) && looksLikeFile && !/^[\\/]{2}/.test(path) ? reference : undefined;
}

export function splitLocation(text: string): FileReference {
  const found = LOCATION.exec(text);
  const line = Number(found?.[1] ?? found?.[2]);
  return { path: text.slice(0, found?.index), ...(line > 0 && { line }) };
}
