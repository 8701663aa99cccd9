import type { Host } from '../host';

export function registerTerminal(_host: Host): void {}
