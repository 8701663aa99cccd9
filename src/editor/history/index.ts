import type { Host } from '../host';

export function registerHistory(_host: Host): void {}
