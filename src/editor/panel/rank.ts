const MAX_RESULTS = 50;

/** The paths or names that fit `query`, best first: by their own name, then by their folders, then by scattered letters. */
export function rank(candidates: string[], query: string): string[] {
  const wanted = query.toLowerCase();
  return candidates
    .flatMap((text) => {
      const score = scoreOf(text.toLowerCase(), wanted);
      return score === undefined ? [] : { text, score: score + depthOf(text) + (/(^|\/)\./.test(text) ? 50 : 0) };
    })
    .sort((a, b) => a.score - b.score || (a.text < b.text ? -1 : 1))
    .slice(0, MAX_RESULTS)
    .map(({ text }) => text);
}

function scoreOf(text: string, wanted: string): number | undefined {
  const name = text.slice(text.lastIndexOf('/', text.length - 2) + 1);
  if (name === wanted || text === wanted) return 0;
  if (name.startsWith(wanted)) return 100;
  if (name.includes(wanted)) return 200;
  if (text.includes(wanted)) return 300;
  let position = 0;
  for (const letter of wanted) {
    position = text.indexOf(letter, position) + 1;
    if (position === 0) return undefined;
  }
  return 400;
}

function depthOf(text: string): number {
  return text.slice(0, -1).split('/').length;
}
