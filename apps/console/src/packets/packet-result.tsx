import { whoseSignature } from '@palimpsest/domain';
import type { PacketVerification } from '@palimpsest/packet';
import { Details, Section } from '../design/page.js';
import { Notice } from '../design/status.js';
import { Lines, LongTable } from '../design/table.js';
import { Time } from '../design/time.js';
import { counted, label, number, words } from '../design/words.js';
import { CheckResult } from '../trail/integrity-page.js';

/** Shows all that a packet's verification says, below its verdict. */
export function PacketResult(report: PacketVerification) {
  const {
    ok,
    findings,
    notEstablished,
    counts,
    packet,
    ledger,
    notices,
    witnessed,
    gaps = [],
    signatures = [],
  } = report;
  const stamp = report.timestamps?.at(-1);
  return (
    <>
      <CheckResult findings={findings} notEstablished={[]} />
      {gaps.length > 0 && (
        <Notice tone="attention" title={`Its record has ${counted(gaps.length, 'gap')}`}>
          Its report lists them under “Gaps in the record”.
        </Notice>
      )}
      {notices?.map(({ message }) => (
        <Notice key={message} tone="attention">
          {message}
        </Notice>
      ))}
      {ok && (
        <div className="card">
          <Details
            of={{
              Exported: packet && <Time at={packet.exportedAt} />,
              Scope: packet?.scope,
              Events: number(counts.events),
              Content: `${number(counts.withheld)} withheld, ${number(counts.erased)} erased, ${number(counts.missing)} missing`,
              Ledger: ledger && <code>{ledger.origin}</code>,
              Dated: stamp && (
                <>
                  The first {counted(stamp.size, 'event')} existed by <Time at={stamp.time} />, attests{' '}
                  {stamp.authority}
                </>
              ),
              Witnesses: witnessed?.map(({ witness, size, time }) => (
                <p key={witness}>
                  {witness} cosigned the first {counted(size, 'event')}, with the export, on{' '}
                  <Time at={time} />
                </p>
              )),
              Marks: [
                ledger?.sample && 'Sample data',
                ledger?.development && 'Development ledger',
                packet?.redacted && 'Redacted',
              ]
                .filter(Boolean)
                .join(', '),
            }}
          />
        </div>
      )}
      <CheckResult findings={[]} notEstablished={notEstablished} />
      {signatures.length > 0 && (
        <Section title="People's signatures">
          <LongTable
            name="People's signatures"
            rows={signatures}
            columns={{
              Event: ({ position }) => position,
              Signature: ({ meaning, name, signer, role }) =>
                `${label(meaning)} by ${name ?? signer}, ${words(role)}`,
              Whose: (signature) => (
                <Lines
                  below={
                    signature.passkey &&
                    (signature.trusted ? 'You gave this fingerprint.' : 'You did not give this fingerprint.')
                  }
                >
                  {whoseSignature(signature)}
                </Lines>
              ),
            }}
          />
        </Section>
      )}
    </>
  );
}
