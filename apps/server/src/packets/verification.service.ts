import { Injectable } from '@nestjs/common';
import { UploadVerifier } from '@palimpsest/operations';
import { parsePasskeyTrust, parseWitnessPolicy, type WitnessTrust } from '@palimpsest/packet';
import { invalidField, Problem } from '@palimpsest/problem';
import { Workspace } from '@palimpsest/runtime';
import { parseVerifierKey, parseWitnessKey, type VerifierKey } from '@palimpsest/tlog';
import type { FastifyReply } from 'fastify';
import type { VerificationDto, VerificationQuery } from './verification.dto.js';

/** The length in base64 of an Ed25519 key and the byte that names its type. */
const KEY_CHARACTERS = 44;

/** Parses a list of keys from a query string, where their plus signs arrive as spaces unless they were encoded. */
function keysIn(field: string, given: string, parse: (text: string) => VerifierKey): VerifierKey[] {
  return given.split(',').map((each) => {
    try {
      const [name, id, ...key] = each.trim().split(/[ +]/);
      // Trimming also takes the plus signs at the key's end. The id is a checksum, so a key cut short still fails.
      return parse(`${name}+${id}+${key.join('+').padEnd(KEY_CHARACTERS, '+')}`);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      throw invalidField(field, 'is cut short, mistyped or of another kind. A key has the form NAME+ID+KEY.');
    }
  });
}

const textOf = (keys: readonly VerifierKey[]): string => keys.map(({ text }) => text).join('\n');

/** Checks the witnesses and the quorum before the upload is read, and names a fault by its field here. */
function witnessTrustIn({ witnesses, quorum }: VerificationQuery): WitnessTrust {
  const keys = witnesses === undefined ? undefined : textOf(keysIn('witnesses', witnesses, parseWitnessKey));
  try {
    parseWitnessPolicy({ witnesses: keys, quorum });
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const named = error.message.replaceAll('--witness', 'witnesses').replaceAll('--quorum', 'quorum');
    const [field = '', ...reason] = named.split(' ');
    throw invalidField(field, reason.join(' '));
  }
  return { witnesses: keys, quorum };
}

@Injectable()
export class VerificationService {
  readonly #verifier = new UploadVerifier();

  constructor(private readonly workspace: Workspace) {}

  async verifyPacket(query: VerificationQuery, { request, raw }: FastifyReply): Promise<VerificationDto> {
    const key = textOf(await this.#trustedKeys(query));
    const trust = {
      key,
      ...witnessTrustIn(query),
      passkeys: query.passkeys?.split(','),
      onlyPasskeys: query.onlyPasskeys,
    };
    parsePasskeyTrust(trust, 'passkeys');
    if (request.body) throw invalidField('body', 'must be the zip, with "Content-Type: application/zip".');
    const disconnected = new AbortController();
    raw.once('close', () => disconnected.abort());
    const size = Number(request.headers['content-length'] ?? 0);
    // The connection must outlive a refusal, for the sender to read it.
    const upload = request.raw.iterator({ destroyOnReturn: false });
    try {
      return {
        ...(await this.#verifier.verify(upload, { ...trust, size, signal: disconnected.signal })),
        key,
      };
    } finally {
      request.raw.resume();
    }
  }

  async #trustedKeys({ key, witnesses }: VerificationQuery): Promise<VerifierKey[]> {
    if (key !== undefined) return keysIn('key', key, parseVerifierKey);
    const { first, keys } = await this.workspace.ledger.succession();
    // Witnesses are asked so as not to take the ledger's word, so it may not vouch for its own later origins.
    return witnesses === undefined ? keys : keys.filter(({ name }) => name === first.name);
  }
}
