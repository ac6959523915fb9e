// RFC 3161 requests and tokens. pkijs is slow to load, so import this file only where a token is at hand.
import { Problem } from '@palimpsest/problem';
import { Integer, OctetString } from 'asn1js';
import { hash, randomBytes } from 'node:crypto';
import * as pki from 'pkijs';
import { SignatureEngine } from './signature-engine.js';

const TIME_STAMPING = '1.3.6.1.5.5.7.3.8';

/** What a token attests. */
export interface Attestation {
  time: string;
  /** The subject of the certificate that signed. */
  authority: string;
}

export type Authorities = pki.Certificate[];

const bad = (why: string): Problem => new Problem('invalid', 'timestamp-invalid', why);

/** Parses PEM certificates. Throws `invalid-authority` if the text holds none. */
export function parseAuthorities(pem: string): Authorities {
  const blocks =
    pem.replace(/\r\n?/g, '\n').match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  try {
    if (blocks.length > 0)
      return blocks.map((block) =>
        pki.Certificate.fromBER(new Uint8Array(Buffer.from(block.split('-----')[2]!, 'base64'))),
      );
  } catch {
    // The error below covers this case too.
  }
  const message =
    "The timestamp authority's certificate cannot be read. Give its root certificate in PEM form.";
  throw new Problem('invalid', 'invalid-authority', message);
}

function readToken(token: Uint8Array) {
  try {
    const signed = new pki.SignedData({
      schema: pki.ContentInfo.fromBER(new Uint8Array(token)).content as object,
    });
    const { eContentType, eContent } = signed.encapContentInfo;
    if (eContentType === pki.id_eContentType_TSTInfo && signed.signerInfos.length === 1)
      return { signed, info: pki.TSTInfo.fromBER(eContent!.getValue()) };
  } catch {
    // The error below covers this case too.
  }
  throw bad('It is not an RFC 3161 token.');
}

/** Returns whether the key is for timestamps alone (RFC 3161, 2.3). Otherwise any customer of a CA could issue them. */
function isForTimestamps({ extensions = [] }: pki.Certificate): boolean {
  const usage = extensions.find(({ extnID }) => extnID === pki.id_ExtKeyUsage);
  return (
    usage?.critical === true &&
    (usage.parsedValue as pki.ExtKeyUsage | undefined)?.keyPurposes.join() === TIME_STAMPING
  );
}

/** The short names of a subject's parts, as OpenSSL prints them. Any other part goes by its OID. */
const NAME_PARTS: Partial<Record<string, string>> = {
  '2.5.4.3': 'CN',
  '2.5.4.5': 'serialNumber',
  '2.5.4.6': 'C',
  '2.5.4.7': 'L',
  '2.5.4.8': 'ST',
  '2.5.4.9': 'street',
  '2.5.4.10': 'O',
  '2.5.4.11': 'OU',
  '2.5.4.13': 'description',
  '2.5.4.97': 'organizationIdentifier',
  '1.2.840.113549.1.9.1': 'emailAddress',
  '0.9.2342.19200300.100.1.25': 'DC',
};

function subjectOf({ subject }: pki.Certificate): string {
  const parts = subject.typesAndValues.map(({ type, value }) => {
    const text: unknown = value.valueBlock.value;
    // A comma is escaped, so that a value cannot pass for a further part.
    return typeof text === 'string' && `${NAME_PARTS[type] ?? type}=${text.replace(/[\\,]/g, '\\$&')}`;
  });
  if (parts.length > 0 && parts.every(Boolean)) return parts.join(', ');
  throw bad("Its signer's certificate is damaged, or names no one.");
}

async function isIssuedUnder(
  authorities: Authorities,
  signer: pki.Certificate,
  signed: pki.SignedData,
  at: Date,
  crypto: SignatureEngine,
) {
  const isSigner = (each: pki.Certificate) => Buffer.from(each.tbsView).equals(signer.tbsView);
  if (authorities.some(isSigner)) return signer.notBefore.value <= at && at <= signer.notAfter.value;
  const issuers = signed
    .certificates!.filter((each) => each instanceof pki.Certificate)
    .filter((each) => !isSigner(each));
  const engine = new pki.CertificateChainValidationEngine({
    trustedCerts: authorities,
    certs: [...issuers, signer],
    checkDate: at,
  });
  const { result, certificatePath = [] } = await engine.verify({}, crypto);
  return result && certificatePath[0] !== undefined && isSigner(certificatePath[0]);
}

/**
 * Checks that the token is for `text` and is unaltered. Given `authorities`, also checks that one of them vouched
 * for its signer at the token's own time. Throws `timestamp-invalid`, `timestamp-untrusted` or `timestamp-unsupported`.
 */
export async function checkToken(
  token: Uint8Array,
  text: string,
  authorities?: Authorities,
): Promise<Attestation> {
  const { signed, info } = readToken(token);
  const { hashAlgorithm, hashedMessage } = info.messageImprint;
  const isForText = hash('sha256', text, 'buffer').equals(hashedMessage.valueBlock.valueHexView);
  if (hashAlgorithm.algorithmId !== pki.id_sha256 || !isForText)
    throw bad('It was issued for another checkpoint.');
  const data = new TextEncoder().encode(text).buffer;
  const crypto = new SignatureEngine();
  const { digestAlgorithm } = signed.signerInfos[0]!;
  const checked = await signed.verify({ signer: 0, data, extendedMode: true }, crypto).catch(() => undefined);
  const signer = checked?.signatureVerified && checked.signerCertificate;
  if (!signer) {
    crypto.refuseUnsupported(digestAlgorithm);
    throw bad("Its signature is false, or it lacks its signer's certificate.");
  }
  if (!isForTimestamps(signer)) throw bad("Its signer's certificate is not one for timestamps.");

  const time = info.genTime.toISOString();
  const authority = subjectOf(signer);
  if (!authorities || (await isIssuedUnder(authorities, signer, signed, info.genTime, crypto)))
    return { time, authority };
  crypto.refuseUnsupported(digestAlgorithm);
  const message = `No certificate that was given vouched for its signer, ${authority}, at ${time}.`;
  throw new Problem('invalid', 'timestamp-untrusted', message);
}

/** Returns a request for a token over `text`, and a function that takes the token from the authority's reply. */
export function requestToken(text: string): { request: Buffer; tokenIn: (reply: Uint8Array) => Buffer } {
  // The first byte keeps the integer positive and its encoding minimal.
  const nonce = new Integer({ valueHex: Buffer.concat([Buffer.of(1), randomBytes(16)]) });
  const messageImprint = new pki.MessageImprint({
    hashAlgorithm: new pki.AlgorithmIdentifier({ algorithmId: pki.id_sha256 }),
    hashedMessage: new OctetString({ valueHex: hash('sha256', text, 'buffer') }),
  });
  const request = new pki.TimeStampReq({ version: 1, messageImprint, nonce, certReq: true });

  function tokenIn(reply: Uint8Array): Buffer {
    let response: pki.TimeStampResp;
    try {
      response = pki.TimeStampResp.fromBER(new Uint8Array(reply));
    } catch {
      throw bad('It is not an RFC 3161 reply.');
    }
    const { status, timeStampToken } = response;
    if (status.status > pki.PKIStatus.grantedWithMods || !timeStampToken)
      throw bad(`It refused the request, with status ${status.status}.`);
    const token = Buffer.from(timeStampToken.toSchema().toBER());
    if (!readToken(token).info.nonce?.isEqual(nonce)) throw bad('It answers another request.');
    return token;
  }
  return { request: Buffer.from(request.toSchema().toBER()), tokenIn };
}
