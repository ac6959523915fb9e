// Over half of an envelope is the names of its fields and the digits of its hashes. Canonical JSON has no control
// characters, so a stored envelope uses them as codes for those. An envelope with no code in it, as format 1 stored
// them all, stands for itself. docs/log.md lists the codes.

type Phrase = [code: number, text: string, digits?: 'hex' | 'base64', bytes?: number];

/** Digits are followed by the string's closing quote. Where one text begins another, the longer comes first. */
const PHRASES: Phrase[] = [
  [0x01, '{"actor":"account_', 'hex', 12],
  [0x02, '{"actor":"'],
  [0x03, ',"body":"', 'hex', 32],
  [0x04, ',"idempotency":"', 'base64', 32],
  [0x05, ',"meta":{"role":"'],
  [0x06, ',"meta":{"'],
  [0x07, ',"occurredAt":"'],
  [0x08, ',"outcome":"'],
  [0x09, ',"position":'],
  [0x0b, ',"previous":"', 'base64', 32],
  [0x0c, ',"recordedAt":"'],
  [0x0d, ',"relies":[{"revision":'],
  [0x0e, ',"revision":'],
  [0x0f, ',"rules":'],
  [0x10, ',"scope":"default"'],
  [0x11, ',"scope":"'],
  [0x12, ',"software":"palimpsest/'],
  [0x13, ',"stream":"conv_', 'hex', 12],
  [0x14, ',"stream":"'],
  [0x15, ',"subjects":["'],
  [0x16, ',"type":"message.appended"'],
  [0x17, ',"type":"'],
  [0x18, ',"v":1}'],
];
/** The byte after this one stands for itself. */
const ESCAPE = 0x00;
const FIRST_PRINTABLE = 0x20;
const [QUOTE, COMMA, PADDING] = Buffer.from('",=') as unknown as [number, number, number];
/** No code stands for more bytes than this. */
const LONGEST_CODE = 128;

const HEX = Buffer.from('0123456789abcdef');
const BASE64 = Buffer.from('ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/');
/** Each digit's value, and -1 for any other byte. */
const valuesOf = (digits: Buffer) => Int8Array.from({ length: 256 }, (_, byte) => digits.indexOf(byte));
/** Each pair of digits, by its value. */
const pairsOf = (digits: Buffer, base = digits.length) =>
  Uint16Array.from({ length: base ** 2 }, (_, n) => (digits[Math.floor(n / base)]! << 8) | digits[n % base]!);
const [HEX_VALUES, BASE64_VALUES] = [valuesOf(HEX), valuesOf(BASE64)];
const [HEX_PAIRS, BASE64_PAIRS] = [pairsOf(HEX), pairsOf(BASE64)];

const CODES = PHRASES.map(([code, text, digits, bytes = 0]) => {
  const padded = Buffer.from(text.padEnd(Math.ceil(text.length / 8) * 8));
  // Eight bytes of ASCII are never a NaN, so they can be copied as one number.
  const eights = Float64Array.from({ length: padded.length / 8 }, (_, n) => padded.readDoubleLE(n * 8));
  return { code, text: Buffer.from(text), length: text.length, eights, isHex: digits === 'hex', bytes };
});
type Code = (typeof CODES)[number];
const BY_CODE = Array.from({ length: FIRST_PRINTABLE }, (_, n) => CODES.find(({ code }) => code === n));
/** A text's third byte is the initial of its field. */
const BY_INITIAL = Array.from({ length: 256 }, (_, n) => CODES.filter(({ text }) => text[2] === n));

let out = Buffer.allocUnsafeSlow(256 * 1024);
let view = new DataView(out.buffer);

function reserve(bytes: number): void {
  if (bytes <= out.length) return;
  const larger = Buffer.allocUnsafeSlow(2 * bytes);
  out.copy(larger);
  [out, view] = [larger, new DataView(larger.buffer)];
}

function written(length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  out.copy(bytes, 0, 0, length);
  return bytes;
}

/** Writes a code's bytes at `to`. Returns where its phrase ends in `json`, or -1 if that does not begin at `at`. */
function packPhrase({ text, length, isHex, bytes }: Code, json: Buffer, at: number, to: number): number {
  const end = at + length + (bytes && (isHex ? 2 * bytes : 44) + 1);
  if (end > json.length) return -1;
  for (let n = 0; n < length; n++) if (json[at++] !== text[n]) return -1;
  if (bytes === 0) return end;
  // A byte that is no digit makes this negative.
  let all = 0;
  if (isHex) {
    for (; at < end - 1; at += 2) {
      const value = (HEX_VALUES[json[at]!]! << 4) | HEX_VALUES[json[at + 1]!]!;
      out[to++] = value;
      all |= value;
    }
  } else {
    for (; at < end - 1; at += 4, to += 3) {
      const three =
        (BASE64_VALUES[json[at]!]! << 18) |
        (BASE64_VALUES[json[at + 1]!]! << 12) |
        (BASE64_VALUES[json[at + 2]!]! << 6);
      const value = at + 5 < end ? three | BASE64_VALUES[json[at + 3]!]! : three;
      view.setInt32(to, value << 8);
      all |= value;
    }
    // The last digit has two bits to spare, which unpacking would clear.
    if (out[to - 1] !== 0 || json[end - 2] !== PADDING) return -1;
  }
  return all >= 0 && json[end - 1] === QUOTE ? end : -1;
}

/** Returns an envelope's stored form, from which `unpackEnvelope` gives back the same bytes, whatever they are. */
export function packEnvelope(json: Buffer): Buffer {
  reserve(2 * json.length + LONGEST_CODE);
  let to = 0;
  next: for (let at = 0; at < json.length;) {
    const byte = json[at]!;
    if ((byte === COMMA || at === 0) && at + 2 < json.length) {
      for (const code of BY_INITIAL[json[at + 2]!]!) {
        const end = packPhrase(code, json, at, to + 1);
        if (end < 0) continue;
        out[to] = code.code;
        to += 1 + code.bytes;
        at = end;
        continue next;
      }
    }
    if (byte < FIRST_PRINTABLE) out[to++] = ESCAPE;
    out[to++] = byte;
    at++;
  }
  return written(to);
}

/** Unpacks into `out`, and returns the length. Damage gives other bytes, which the envelope's hash then shows. */
function expand(stored: Buffer): number {
  const end = stored.length;
  reserve(end + LONGEST_CODE);
  // Local names are faster than the module's.
  let [bytes, words] = [out, view];
  let to = 0;
  for (let at = 0; at < end;) {
    const byte = stored[at++]!;
    if (byte >= FIRST_PRINTABLE) {
      bytes[to++] = byte;
      continue;
    }
    const code = BY_CODE[byte];
    if (code === undefined || at + code.bytes > end) {
      bytes[to++] = byte === ESCAPE && at < end ? stored[at++]! : byte;
      continue;
    }
    if (to + end - at + LONGEST_CODE > bytes.length) {
      reserve(to + end - at + LONGEST_CODE);
      [bytes, words] = [out, view];
    }
    const { eights, length } = code;
    for (let n = 0; n < length; n += 8) words.setFloat64(to + n, eights[n >> 3]!, true);
    to += length;
    if (code.bytes === 0) continue;
    const last = at + code.bytes;
    if (code.isHex) {
      for (; at < last; at += 2, to += 4)
        words.setInt32(to, (HEX_PAIRS[stored[at]!]! << 16) | HEX_PAIRS[stored[at + 1]!]!);
    } else {
      for (; at < last; at += 3, to += 4) {
        const value = (stored[at]! << 16) | (stored[at + 1]! << 8) | (at + 2 < last ? stored[at + 2]! : 0);
        words.setInt32(to, (BASE64_PAIRS[value >> 12]! << 16) | BASE64_PAIRS[value & 0xfff]!);
      }
      bytes[to - 1] = PADDING;
    }
    bytes[to++] = QUOTE;
    at = last;
  }
  return to;
}

export const unpackEnvelope = (stored: Buffer): Buffer => written(expand(stored));

/** Unpacks envelopes that were joined by line breaks, which are no code and which canonical JSON lacks. */
export function unpackLines(stored: Buffer): string[] {
  const length = expand(stored);
  return out.toString('utf8', 0, length).split('\n');
}
