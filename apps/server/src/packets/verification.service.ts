import { Injectable } from '@nestjs/common';
import { UploadVerifier } from '@palimpsest/operations';
import { parsePasskeyTrust } from '@palimpsest/packet';
import { invalidField, Problem } from '@palimpsest/problem';
import { Workspace } from '@palimpsest/runtime';
import { parseVerifierKey } from '@palimpsest/tlog';
import type { FastifyReply } from 'fastify';
import type { VerificationDto, VerificationQuery } from './verification.dto.js';

/** The length in base64 of an Ed25519 key and the byte that names its type. */
const KEY_CHARACTERS = 44;

/** Parses a verifier key from a query string, where its plus signs arrive as spaces unless they were encoded. */
function checkKey(given: string): string {
  try {
    const [name, id, ...key] = given.trim().split(/[ +]/);
    // Trimming also takes the plus signs at the key's end. The id is a checksum, so a key cut short still fails.
    return parseVerifierKey(`${name}+${id}+${key.join('+').padEnd(KEY_CHARACTERS, '+')}`).text;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    throw invalidField('key', 'is cut short or mistyped. It has the form NAME+ID+KEY.');
  }
}

@Injectable()
export class VerificationService {
  readonly #verifier = new UploadVerifier();

  constructor(private readonly workspace: Workspace) {}

  async verifyPacket(query: VerificationQuery, { request, raw }: FastifyReply): Promise<VerificationDto> {
    const ownKeys = async () =>
      (await this.workspace.ledger.succession()).keys.map(({ text }) => text).join('\n');
    const key = query.key === undefined ? await ownKeys() : checkKey(query.key);
    const trust = { key, passkeys: query.passkeys?.split(','), onlyPasskeys: query.onlyPasskeys };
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
}
