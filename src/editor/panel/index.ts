import type { Host } from '../host';

export function registerPanel(_host: Host): void {}
