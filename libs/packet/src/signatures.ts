// People's signatures: checks each passkey's assertion, and holds signers to the fingerprints that were given.
import {
  assertionFault,
  challengeOf,
  counted,
  fingerprintOf,
  parseFingerprint,
  type PasskeyTerms,
  shownSignature,
  type ShownSignature,
  type Signature,
  signatureOf,
  signedBodyDigest,
  typed,
} from '@palimpsest/domain';
import type { Envelope, IntegrityFinding } from '@palimpsest/ledger';
import { invalidField } from '@palimpsest/problem';
import { Findings } from './findings.js';

export interface PasskeyTrust {
  /** Fingerprints that their holders gave you. Every signature in a holder's name must be made with one of them. */
  passkeys?: readonly string[];
  /** With true, every signature must be made with one of `passkeys`, whoever is named as its signer. */
  onlyPasskeys?: boolean;
}

export interface CheckedSignature extends Omit<ShownSignature, 'digest'> {
  position: number;
  stream: string;
  type: string;
  /** The signer's name, unless the event's body is withheld or erased. */
  name?: string;
  /** True if it is made with a passkey whose fingerprint the verifier was given. */
  trusted: boolean;
}

interface Signed {
  shown: CheckedSignature;
  own?: OwnSignature;
}

/** What is needed to check a passkey's signature, once its event is known to be genuine. */
interface OwnSignature {
  event: Parameters<typeof challengeOf>[0];
  passkey: NonNullable<Signature['passkey']>;
  key: PasskeyTerms | undefined;
  follows: string | null;
  isBodySigned: boolean;
}

/** Returns the given fingerprints as events write them. Throws if one is malformed, and names `field` as the cause. */
export function parsePasskeyTrust(
  { passkeys = [], onlyPasskeys }: PasskeyTrust,
  field = 'passkey',
): Set<string> {
  if (onlyPasskeys && passkeys.length === 0)
    throw invalidField(field, 'must be given, if only those passkeys may have signed.');
  return new Set(passkeys.map((text) => parseFingerprint(text, field)));
}

function nameIn(body: string | undefined): string | undefined {
  try {
    const { name } = (JSON.parse(body ?? '') as { signature: { name: unknown } }).signature;
    return typeof name === 'string' ? name : undefined;
  } catch {
    return undefined;
  }
}

/** Two names that read alike count as one person's. */
const asRead = (name: string): string =>
  name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]|\p{Default_Ignorable_Code_Point}/gu, '');

/** `Replay` checks that each passkey was in force. This checks what the passkey signed. */
export class SignatureChecker {
  readonly #given: Set<string>;
  readonly #onlyGiven: boolean;
  readonly #signed: Signed[] = [];
  /** The enrolments, by account and fingerprint. */
  readonly #keys = new Map<string, Map<string, PasskeyTerms>>();
  readonly #lastSigned = new Map<string, { revision: number; leaf: string }>();
  #ledger = '';

  constructor(trust: PasskeyTrust) {
    this.#given = parsePasskeyTrust(trust);
    this.#onlyGiven = trust.onlyPasskeys ?? false;
  }

  get signatures(): CheckedSignature[] {
    return this.#signed.map(({ shown }) => shown);
  }

  /** Call it in position order for each event that keeps the rules, with its base64 leaf hash and any body. */
  see(envelope: Envelope, leaf: string, body: string | Buffer | null | undefined): void {
    const event = typed(envelope);
    if (event.type === 'ledger.created' && event.position === 0) this.#ledger = event.meta.key;
    if (event.type === 'account.passkey-enrolled') {
      const keys = this.#keys.get(event.stream) ?? new Map<string, PasskeyTerms>();
      this.#keys.set(event.stream, keys.set(fingerprintOf(event.meta.publicKey), event.meta));
    }
    const signature = signatureOf(event);
    if (!signature) return;
    this.#signed.push(this.#read(envelope, signature, body?.toString()));
    this.#lastSigned.set(event.stream, { revision: event.revision, leaf });
  }

  #read(envelope: Envelope, signature: Signature, body: string | undefined): Signed {
    const { position, stream, type } = envelope;
    const { passkey, over, signer } = signature;
    const { digest: _digest, ...terms } = shownSignature(signature);
    const trusted = passkey !== undefined && this.#given.has(passkey.fingerprint);
    const shown = { position, stream, type, ...terms, name: nameIn(body), trusted };
    if (!passkey) return { shown };
    const last = this.#lastSigned.get(stream);
    const follows = last && over.every((revision) => revision < last.revision) ? last.leaf : null;
    const event = { ...envelope, meta: { ...envelope.meta, signature } };
    const key = this.#keys.get(signer)?.get(passkey.fingerprint);
    const isBodySigned = body === undefined || signedBodyDigest(body) === passkey.body;
    return { shown, own: { event, passkey, key, follows, isBodySigned } };
  }

  /** Returns the findings, once every event has been seen and found genuine. */
  async finish(): Promise<IntegrityFinding[]> {
    const findings = new Findings();
    for (const { shown, own } of this.#signed) {
      const fault = own && (await faultOf(own, this.#ledger));
      const message = `${subjectOf(shown)} claims to be made with the signer's passkey, but ${fault}.`;
      if (fault) findings.add('assertion-invalid', message, placeOf(shown));
    }
    if (this.#given.size > 0) this.#holdToGiven(findings);
    return findings.list;
  }

  #holdToGiven(findings: Findings): void {
    const { signatures } = this;
    const holders = new Set<string>();
    const signers = new Set(signatures.map(({ signer }) => signer));
    const unused: string[] = [];
    for (const fingerprint of this.#given) {
      const accounts = [...signers].filter((signer) => this.#keys.get(signer)?.has(fingerprint));
      for (const account of accounts) holders.add(account);
      if (accounts.length === 0) unused.push(fingerprint);
    }
    if (unused.length > 0 && !this.#onlyGiven) {
      const message = `No one who signed here has enrolled the passkey ${unused.join(' or ')}. A signature in its holder's name is not theirs, unless they have another passkey.`;
      findings.add('passkey-unknown', message);
    }
    // A second account under a holder's name would otherwise escape.
    const names = new Set(
      signatures.flatMap(({ signer, name }) => (holders.has(signer) && name ? [asRead(name)] : [])),
    );
    for (const signature of signatures) {
      const { signer, name, passkey, trusted } = signature;
      const isHeld = this.#onlyGiven || holders.has(signer) || (name && names.has(asRead(name)));
      if (trusted || !isHeld) continue;
      const how = passkey ? `made with the passkey ${passkey.fingerprint}` : "only the ledger's word";
      const message = `${subjectOf(signature)} is not made with a passkey that you gave: it is ${how}. Ask the signer whether it is theirs.`;
      findings.add('passkey-untrusted', message, placeOf(signature));
    }
  }
}

const placeOf = ({ position, stream }: CheckedSignature) => ({ position, stream });

const subjectOf = ({ position, meaning, name, signer }: CheckedSignature): string =>
  `Event ${position}, the ${meaning} in the name of ${name ?? signer},`;

async function faultOf({ event, passkey, key, follows, isBodySigned }: OwnSignature, ledger: string) {
  if (!key) return 'their account has not enrolled that key';
  const challenge = challengeOf(event, { ledger, follows, body: passkey.body });
  const fault = await assertionFault(key, passkey.assertion, challenge);
  return fault ?? (isBodySigned ? undefined : 'its name, time or words are not those that were signed');
}

/** Returns what is not established about who made these signatures, as sentences. */
export function signatureLimits(signatures: readonly CheckedSignature[] = []): string[] {
  const attested = signatures.filter(({ passkey }) => !passkey).length;
  const unknown = signatures.filter(({ passkey, trusted }) => passkey && !trusted).length;
  return [
    attested > 0 &&
      `That the people named gave ${counted(attested, 'signature')} without a passkey: for that, there is only the ledger's word.`,
    unknown > 0 &&
      `Whose passkeys made ${counted(unknown, 'signature')}: the keys were taken from the record itself. Get each signer's fingerprint from them, and give it with --passkey.`,
    attested < signatures.length &&
      'That a signer was shown what their passkey signed: a device signs whatever the console asks it to.',
  ].filter((limit) => limit !== false);
}
