import { whoseSignature } from '@palimpsest/domain';
import type { SignatureView } from '@palimpsest/identity';
import type { DossierSignature } from '@palimpsest/runtime';
import type { ReactNode } from 'react';
import { useHasRole } from '../api/me.js';
import { useAbsence } from '../design/absence.js';
import { DialogButton } from '../design/dialog.js';
import { Reason } from '../design/form.js';
import { Badge } from '../design/status.js';
import { Time, ZonedTime } from '../design/time.js';
import { label, words } from '../design/words.js';
import { SigningDialog } from './signing-dialog.js';

interface SignatureProps {
  signature: SignatureView & Pick<DossierSignature, 'withdrawal' | 'voided'>;
  /** The signed event's stream and scope, where it may be withdrawn. */
  within?: { stream: string; scope: string };
  children?: ReactNode;
}

/** A withdrawal is signed too, so it shows all that a signature does. */
export function Withdrawal(withdrawal: DossierSignature) {
  const { name, role, reason } = withdrawal;
  const absent = `(name ${useAbsence().toLowerCase()})`;
  return (
    <div>
      <p>
        <strong>Withdrawal</strong> by {name ?? absent}, {words(role)}
        {reason && `: ${reason}`}
      </p>
      <p className="quiet">
        Electronic signature, <ZonedTime {...withdrawal} />
      </p>
      <p className="quiet">{whoseSignature(withdrawal)}</p>
    </div>
  );
}

/** Shows a signature's full name, role, meaning, date, time and zone, as recorded at signing. */
export function Signature({ signature, within, children }: SignatureProps) {
  const { name, meaning, role, signedAt, zone, withdrawal, voided } = signature;
  const absent = `(name ${useAbsence().toLowerCase()})`;
  const signer = `${name ?? absent}, ${words(role)}`;
  const mayWithdraw = useHasRole([role], within?.scope) && !withdrawal && !voided;
  return (
    <div className="signature card">
      <div>
        <p>
          <strong>{label(meaning)}</strong> by {signer} {withdrawal && <Badge tone="bad">Withdrawn</Badge>}{' '}
          {voided && <Badge tone="bad">Void</Badge>}
        </p>
        <p className="quiet">
          Electronic signature, <ZonedTime {...signature} />
        </p>
        <p className="quiet">{whoseSignature(signature)}</p>
        {children}
        {voided && (
          <p>
            It no longer counts, because {voided.by} changed what was signed, on <Time at={voided.at} />:{' '}
            {voided.text}
          </p>
        )}
        {withdrawal && <Withdrawal {...withdrawal} />}
      </div>
      {within && mayWithdraw && (
        <DialogButton name="Withdraw…" className="small">
          {(close) => (
            <SigningDialog
              title="Withdraw a signature"
              what={{
                Signature: `${label(meaning)} by ${signer}`,
                Given: <Time at={signedAt} zone={zone} />,
              }}
              meaning="I withdraw this signature. It stays on the record, and what has run since is not undone."
              role={role}
              to="/v1/withdrawals"
              body={({ reason }) => ({ stream: within.stream, revision: signature.revision, reason })}
              record={`${within.stream}/${signature.revision}`}
              grave
              onClose={close}
            >
              <Reason />
            </SigningDialog>
          )}
        </DialogButton>
      )}
    </div>
  );
}
