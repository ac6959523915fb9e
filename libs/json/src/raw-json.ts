import { childSpans } from './scan.js';

/**
 * A JSON value kept as its source text. JSON.parse rounds large integers and reorders numeric keys,
 * so content that must come out as it went in is sliced, never re-serialised.
 * `T` describes the parsed view; it is not checked.
 */
export class RawJson<T = unknown> {
  #value: T | undefined;
  #members: Map<string, RawJson> | undefined;
  #itemSpans: number[] | undefined;
  #parts: readonly RawJson[] | Map<string, RawJson> | undefined;

  /** `text` must be valid JSON with no space around it. Use `parse` for outside input. */
  constructor(
    readonly text: string,
    value?: T,
  ) {
    this.#value = value;
  }

  /** Throws a SyntaxError unless `text` is JSON. */
  static parse<T = unknown>(text: string): RawJson<T> {
    return new RawJson(text.trim(), JSON.parse(text) as T);
  }

  /** Serialises a value, which may hold RawJson at any depth. */
  static of<T = unknown>(value: unknown): RawJson<T> {
    return value instanceof RawJson ? (value as RawJson<T>) : new RawJson(stringify(value));
  }

  /** Makes an array of items. Their text is not copied until it is read, and they are not parsed again. */
  static ofItems(items: readonly RawJson[]): RawJson {
    const inside = items.reduce((all, { text }) => (all ? `${all},${text}` : text), '');
    const array = new RawJson(`[${inside}]`);
    array.#parts = items;
    return array;
  }

  /** Does for an object what `ofItems` does for an array. */
  static ofMembers(members: Map<string, RawJson>): RawJson {
    const object = new RawJson(stringifyMembers(members));
    object.#parts = object.#members = members;
    return object;
  }

  /** What it was made of, if `ofItems` or `ofMembers` made it. */
  get parts(): readonly RawJson[] | ReadonlyMap<string, RawJson> | undefined {
    return this.#parts;
  }

  get isArray(): boolean {
    return this.#parts ? Array.isArray(this.#parts) : this.text.startsWith('[');
  }

  /** The parsed value. Use it for reading, and never for storing or sending on. */
  get value(): T {
    return (this.#value ??= (this.#parts ? valueOfParts(this.#parts) : JSON.parse(this.text)) as T);
  }

  get<Member = unknown>(key: string): RawJson<Member> | undefined {
    return this.members().get(key) as RawJson<Member> | undefined;
  }

  /** Returns an object's members in source order. Any other value has none. */
  members(): ReadonlyMap<string, RawJson> {
    if (this.#members) return this.#members;
    const members = new Map<string, RawJson>();
    const parsed = this.#value as Record<string, unknown> | undefined;
    const arrays = new Map<number, number[]>();
    const spans = this.text.startsWith('{') ? childSpans(this.text, arrays) : [];
    for (let at = 0; at < spans.length; at += 4) {
      const quoted = this.text.slice(spans[at], spans[at + 1]);
      const key = quoted.includes('\\') ? (JSON.parse(quoted) as string) : quoted.slice(1, -1);
      const member = new RawJson(this.text.slice(spans[at + 2], spans[at + 3]), parsed?.[key]);
      member.#itemSpans = arrays.get(spans[at + 2] ?? 0);
      members.set(key, member);
    }
    return (this.#members = members);
  }

  /** Returns an array's items. Any other value has none. */
  items<Item = unknown>(): RawJson<Item>[] {
    if (Array.isArray(this.#parts)) return [...(this.#parts as RawJson[])] as RawJson<Item>[];
    const items: RawJson<Item>[] = [];
    const parsed = this.#value as Item[] | undefined;
    const spans = this.#itemSpans ?? (this.isArray ? childSpans(this.text) : []);
    for (let at = 0; at < spans.length; at += 2) {
      items.push(new RawJson(this.text.slice(spans[at], spans[at + 1]), parsed?.[at / 2]));
    }
    return items;
  }

  /** Returns a copy of this object with members set, or removed where `undefined`. The others keep their order. */
  with(changes: Readonly<Record<string, unknown>>): RawJson<T> {
    const members = new Map<string, unknown>([...this.members(), ...Object.entries(changes)]);
    return new RawJson(stringifyMembers(members));
  }

  toJSON(): never {
    throw new TypeError('JSON.stringify would alter opaque content: use stringify from raw-json.');
  }
}

const valueOfParts = (parts: readonly RawJson[] | Map<string, RawJson>): unknown =>
  parts instanceof Map
    ? Object.fromEntries([...parts].map(([key, { value }]) => [key, value]))
    : parts.map(({ value }) => value);

/** Works as JSON.stringify does, except that RawJson is written as it is. */
export function stringify(value: unknown): string {
  if (typeof value !== 'object' || value === null)
    return typeof value === 'bigint' ? String(value) : (JSON.stringify(value) ?? 'null');
  if (value instanceof RawJson) return value.text;
  if (Array.isArray(value)) return `[${value.map(stringify).join(',')}]`;
  if ('toJSON' in value && typeof value.toJSON === 'function') return JSON.stringify(value);
  return stringifyMembers(Object.entries(value));
}

function stringifyMembers(members: Iterable<[string, unknown]>): string {
  let text = '';
  for (const [key, member] of members) {
    if (member !== undefined) text += `${text && ','}${JSON.stringify(key)}:${stringify(member)}`;
  }
  return `{${text}}`;
}
