export const JSON_FLAG = ['--json', 'print JSON'] as const;
export const ALL_FLAG = ['--all', 'with the other machines'] as const;
