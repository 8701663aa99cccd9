/** What one scan leaves for the next. Whatever a whole scan does not ask for is forgotten, so memory stays flat. */
export class Memo<T> {
  private used = new Map<string, T>();
  private unused = new Map<string, T>();

  get(key: string): T | undefined {
    const value = this.used.get(key) ?? this.unused.get(key);
    return value === undefined ? undefined : this.set(key, value);
  }

  set(key: string, value: T): T {
    this.used.set(key, value);
    return value;
  }

  endScan(): void {
    this.unused = this.used;
    this.used = new Map();
  }
}
