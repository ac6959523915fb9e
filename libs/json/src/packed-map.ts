/** Idle values are packed each time that this many different keys have been set. */
const GENERATION = 2048;
/**
 * A value longer than this stays unpacked once it is read again. Otherwise interleaved streams would pack and unpack
 * it at every event.
 */
const SHORT_TEXT = 1000;

/** `JSON.stringify` returns a chain of pieces, which takes twice the memory. Trimming joins them. */
const flat = (json: string): string => json.trim();

interface Open<Value> {
  key: string;
  value: Value;
  /** The generation in which it was last set, or Infinity if it stays unpacked. */
  generation: number;
}

/**
 * A map for a pass over the whole log. Values that have not been used lately are held as JSON text, in a
 * fraction of the memory. Set a value again after changing it.
 */
export class PackedMap<Value extends object> {
  readonly #values = new Map<string, Open<Value> | string>();
  #generation = 0;
  #young: Open<Value>[] = [];
  #old: Open<Value>[] = [];

  constructor(
    private readonly pack: (value: Value, key: string) => string = (value) => JSON.stringify(value),
    private readonly unpack: (text: string, key: string) => Value = (text) => JSON.parse(text) as Value,
  ) {}

  get size(): number {
    return this.#values.size;
  }

  /** Yields the keys in the order in which they were first set. */
  keys(): Iterable<string> {
    return this.#values.keys();
  }

  get(key: string): Value | undefined {
    const held = this.#values.get(key);
    if (typeof held !== 'string') return held?.value;
    const value = this.unpack(held, key);
    if (held.length > SHORT_TEXT) this.#values.set(key, { key, value, generation: Infinity });
    else this.set(key, value);
    return value;
  }

  /** Returns the value as `pack` serialises it. */
  textOf(key: string): string | undefined {
    const held = this.#values.get(key);
    return typeof held === 'object' ? this.pack(held.value, key) : held;
  }

  delete(key: string): void {
    const held = this.#values.get(key);
    // The lists of generations still hold the entry, which must neither keep its value alive nor be packed.
    if (typeof held === 'object') Object.assign(held, { value: undefined, generation: Infinity });
    this.#values.delete(key);
  }

  set(key: string, value: Value): void {
    let held = this.#values.get(key);
    if (typeof held === 'object') held.value = value;
    else this.#values.set(key, (held = { key, value, generation: -1 }));
    if (held.generation >= this.#generation) return;
    held.generation = this.#generation;
    if (this.#young.push(held) < GENERATION) return;
    for (const idle of this.#old) {
      if (idle.generation < this.#generation)
        this.#values.set(idle.key, flat(this.pack(idle.value, idle.key)));
    }
    [this.#old, this.#young] = [this.#young, []];
    this.#generation++;
  }
}
