import type { Host } from '../host';

export function registerAgents(_host: Host): void {}
