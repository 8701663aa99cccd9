// The other machine that this command works on, if any.

/** Each part of the command is a bundle with its own copy of this file, so they share the choice through the process. */
const shared = process as { hailtreeMachine?: string };

export function chosenMachine(): string | undefined {
  return shared.hailtreeMachine;
}

export function chooseMachine(name: string): void {
  shared.hailtreeMachine = name;
}

/** A text that names commands to run next, which then have to go to the same machine. */
export function hint(text: string): string {
  const chosen = chosenMachine();
  return chosen ? text.replace(/(?<=^|[` ])hailtree (?=[a-z])(?!machine)/gm, `hailtree --machine ${chosen} `) : text;
}
