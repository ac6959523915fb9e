import type { PacketVerification } from '@palimpsest/packet';
import { type ChangeEvent, useState } from 'react';
import { request, withQuery } from '../api/request.js';
import { Field, useCommand } from '../design/form.js';
import { Failure } from '../design/loaded.js';
import { Page } from '../design/page.js';
import { Notice } from '../design/status.js';
import { counted } from '../design/words.js';
import { DropZone } from './drop-zone.js';
import { PacketResult } from './packet-result.js';

type Typed = Record<'key' | 'passkeys' | 'witnesses' | 'quorum', string>;

interface Check {
  file: File;
  path: string;
  isKeyGiven: boolean;
}

/** Keys that were pasted from a file have white space between them, which the server would take for plus signs. */
const keyList = (text: string) =>
  text
    .split(/[\s,]+/)
    .filter(Boolean)
    .join();

const pathFor = ({ key, passkeys, witnesses, quorum }: Typed) =>
  withQuery('/v1/packets/verify', {
    key: keyList(key),
    passkeys: passkeys.trim(),
    witnesses: keyList(witnesses),
    quorum: quorum.trim(),
  });

async function verify({ file, path }: Check): Promise<PacketVerification> {
  const init = { method: 'POST', headers: { 'content-type': 'application/zip' }, body: file };
  return (await request(path, init)).json() as Promise<PacketVerification>;
}

export function VerifyPage() {
  const { mutate, data, error, isPending, variables } = useCommand(verify);
  const [typed, setTyped] = useState<Typed>({ key: '', passkeys: '', witnesses: '', quorum: '' });
  const bind = (name: keyof Typed) => ({
    value: typed[name],
    onChange: ({ target: { value } }: ChangeEvent<HTMLInputElement>) =>
      setTyped((now) => ({ ...now, [name]: value })),
    spellCheck: false,
  });
  const path = pathFor(typed);
  const check = (file: File) => mutate({ file, path, isKeyGiven: keyList(typed.key) !== '' });
  // A result holds only for the keys and the quorum that it was checked with.
  const isOutdated = variables !== undefined && variables.path !== path;
  return (
    <Page
      title="Verify a packet"
      lead="Every hash, proof and signature is recomputed from the file's own bytes."
      actions={
        <a className="button" href="/verify.html" download>
          Download the offline verifier
        </a>
      }
    >
      <Field label="Key to trust" hint="Leave it empty for a packet from this ledger." {...bind('key')} />
      <Field
        label="Signers' fingerprints"
        hint="Get them from the signers, and put commas between them. Optional."
        {...bind('passkeys')}
      />
      <Field
        label="Witnesses' keys"
        hint="Get them from their keepers, and put commas between them. Optional."
        {...bind('witnesses')}
      />
      <Field
        label="Quorum"
        hint="How many of the witnesses must have cosigned the export. By default all must."
        {...bind('quorum')}
      />
      <DropZone onFile={check} />
      <p className="quiet">
        This page takes the server's word for the result. The offline verifier is one file that checks a
        packet in any browser, with no server. Compare its SHA-256 with the published one before you rely on
        it.
      </p>
      {isPending && <Notice>Verifying {variables.file.name}…</Notice>}
      {isOutdated && !isPending && (
        <Notice tone="attention" title={`${variables.file.name} has not been checked with this key`}>
          <button type="button" onClick={() => check(variables.file)}>
            Check it again
          </button>
        </Notice>
      )}
      {error && !isOutdated && <Failure error={error} />}
      {data && !isOutdated && <Report report={data} file={variables.file} keyGiven={variables.isKeyGiven} />}
    </Page>
  );
}

function Report({ report, file, keyGiven }: { report: PacketVerification; file: File; keyGiven: boolean }) {
  const { trusted, ok, findings } = report;
  return (
    <>
      {trusted ? (
        <Notice tone="good" title={`${file.name} is intact`}>
          It was signed by {keyGiven ? 'the key that you gave' : "this ledger's key"}, and nothing in it has
          been altered.
        </Notice>
      ) : (
        <Notice
          tone={ok ? 'attention' : 'bad'}
          title={`${file.name} ${ok ? 'is consistent; its signer was not checked' : 'did not verify'}`}
        >
          {!ok && `${counted(findings.length, 'finding')}. Do not rely on it.`}
        </Notice>
      )}
      <PacketResult {...report} />
    </>
  );
}
