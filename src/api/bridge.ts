export interface BridgeStatus {
  state: 'off' | 'connecting' | 'online' | 'failed';
  /** What is wrong and what to do about it. */
  problem: string | null;
}

export interface BridgeMethods {
  'bridge/status': () => BridgeStatus;
}

export interface BridgeEvents {
  'bridge/status': BridgeStatus;
}
