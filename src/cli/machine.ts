// The other machine that this command works on, if any.

let chosen: string | undefined;

export function chosenMachine(): string | undefined {
  return chosen;
}

export function chooseMachine(name: string): void {
  chosen = name;
}

/** A text that names commands to run next, which then have to go to the same machine. */
export function hint(text: string): string {
  return chosen ? text.replace(/(?<=^|[` ])hailtree (?=[a-z])(?!machine)/gm, `hailtree --machine ${chosen} `) : text;
}
