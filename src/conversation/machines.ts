// What belongs to another machine bears that machine's name: `devbox/api` is an agent, a session or an ask there, and
// `devbox:/srv/shop` a path. The runner goes by that to pass a call on, and no such path leads to a file of this machine.

/** What this machine is called in a row's key. */
export const THIS_MACHINE = 'local';

/** The commands that work on a machine's own files, and so are run there. All others go through the API. */
export const COMMANDS_RUN_THERE =
  'history search usage archive doctor hook account away restore autostart runner'.split(' ');

const NAME = '[A-Za-z0-9][\\w.-]{0,23}';
const MACHINE_NAME = new RegExp(`^${NAME}$`);
const MACHINE_IN_ID = new RegExp(`^(${NAME})/`);
/** One letter before a colon is a drive. */
const MACHINE_IN_PATH = new RegExp(`^(?!\\w:)(${NAME}):`);

export function isMachineName(name: string): boolean {
  return MACHINE_NAME.test(name) && name.length > 1 && name !== THIS_MACHINE;
}

/** The other machine that an agent's name, an id or a key belongs to. */
export function machineOf(id: string | null | undefined): string | null {
  const name = MACHINE_IN_ID.exec(id ?? '')?.[1];
  return name && name !== THIS_MACHINE ? name : null;
}

export function machineOfPath(file: string | null | undefined): string | null {
  return MACHINE_IN_PATH.exec(file ?? '')?.[1] ?? null;
}

export function idOn(machine: string | null, id: string): string {
  return machine ? `${machine}/${id}` : id;
}

export function pathOn(machine: string | null, file: string): string {
  return machine ? `${machine}:${file}` : file;
}

/** As its own machine knows it. */
export function bareId(id: string): string {
  return machineOf(id) ? id.replace(MACHINE_IN_ID, '') : id;
}

export function barePath(file: string): string {
  return file.replace(MACHINE_IN_PATH, '');
}
