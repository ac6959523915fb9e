import type { PacketVerification } from '@palimpsest/packet';
import { Link } from 'wouter';
import { save } from '../../../console/src/api/request.js';
import { CommandButton } from '../../../console/src/design/form.js';
import { Page } from '../../../console/src/design/page.js';
import { Notice, type Tone } from '../../../console/src/design/status.js';
import { counted } from '../../../console/src/design/words.js';
import { DropZone } from '../../../console/src/packets/drop-zone.js';
import { PacketResult } from '../../../console/src/packets/packet-result.js';
import { TrustFields, trustIn } from './trust-fields.js';
import type { Check, Checking } from './use-check.js';

/** Returns the verdict in the words of `palimpsest verify`. */
export function verdictOf({ ok, trusted, findings, notices = [] }: PacketVerification) {
  const verdict = (tone: Tone, word: string, meaning: string) => ({ tone, word, meaning });
  if (!ok) return verdict('bad', 'FAILED', `has ${counted(findings.length, 'finding')}. Do not rely on it.`);
  const signer = `the key that you gave${notices.length > 0 ? ' or its successor' : ''}`;
  return trusted
    ? verdict('good', 'VERIFIED', `is intact, and signed by ${signer}.`)
    : verdict(
        'attention',
        'CONSISTENT, SIGNER NOT CHECKED',
        'agrees with itself, but anyone could have made it.',
      );
}

export function CheckPage({ typed, setTyped, check, isOutdated, start }: Checking) {
  return (
    <Page
      title="Verify a packet"
      lead="Every hash, proof and signature is checked here, in this browser. Nothing is sent anywhere."
    >
      <TrustFields typed={typed} onChange={setTyped} />
      <DropZone onFile={start} />
      {check && !isOutdated && <Outcome key={check.id} {...check} />}
      {check && isOutdated && (
        <Notice
          tone="attention"
          title={`${check.file.name} has not been checked against what you have now given`}
        >
          <div>
            <button type="button" onClick={() => start(check.file)}>
              Check it again
            </button>
          </div>
        </Notice>
      )}
    </Page>
  );
}

const reveal = (element: HTMLElement | null) => element?.scrollIntoView({ block: 'nearest' });

function Outcome({ file, typed, progress, result, error }: Check) {
  if (error)
    return (
      <div ref={reveal}>
        <Notice tone="bad" title={`${file.name} was not checked`}>
          {error.message}
        </Notice>
      </div>
    );
  if (!result)
    return (
      <Notice title={`Verifying ${file.name}…`}>
        <progress value={progress} aria-label="Checks done" />
      </Notice>
    );
  const { tone, word, meaning } = verdictOf(result);
  const saveResult = () => save(new Response(JSON.stringify(result, null, 2)), `${file.name}.result.json`);
  return (
    <>
      <div className="verdict stack" ref={reveal}>
        <Notice tone={tone} title={word}>
          <p>
            <bdi>{file.name}</bdi> {meaning}
          </p>
          {result.ok && trustIn(typed).since && <p>Its log extends the checkpoint that you gave.</p>}
        </Notice>
        <div className="actions">
          {result.ok && (
            <Link className="button primary" href="/conversations">
              Read the packet
            </Link>
          )}
          <CommandButton run={saveResult}>Save this result</CommandButton>
        </div>
      </div>
      <PacketResult {...result} />
    </>
  );
}
