import type { Role } from '@palimpsest/domain';
import type { ReactNode } from 'react';
import { useIntegrity } from '../api/integrity.js';
import { useMe } from '../api/me.js';
import { post } from '../api/request.js';
import { FormDialog, type FormDialogProps } from '../design/dialog.js';
import type { Values } from '../design/form.js';
import { Details } from '../design/page.js';
import { localZone } from '../design/time.js';
import { words } from '../design/words.js';
import { Credentials } from './credentials.js';
import { PasskeysElsewhere } from './passkey-origin.js';
import { postWithPasskey } from './passkey.js';
import { reauthenticate } from './single-sign-on.js';
import './signing.css';

interface SigningProps extends Pick<FormDialogProps, 'title' | 'record' | 'changes' | 'grave' | 'onClose'> {
  /** The record that is signed, in words. */
  what: Record<string, ReactNode>;
  /** What the signer states by signing. */
  meaning: string;
  role?: Role;
  /** Binds the signature to what was read. */
  digest?: string;
  /** The revision of the record that was read. If it has moved since, the refusal lists the changes. */
  seen?: number;
  to: string;
  body: (values: Values) => object;
  /** A second person's confirmation records no signature, so it takes no passkey. */
  isConfirmation?: boolean;
  onSigned?: () => void;
  children?: ReactNode;
}

/** Every electronic signature is given here, and asks for the signer's credentials again. */
export function SigningDialog(props: SigningProps) {
  const {
    what,
    meaning,
    role,
    digest,
    seen,
    to,
    body,
    onSigned,
    record,
    children,
    isConfirmation,
    ...dialog
  } = props;
  const me = useMe();
  const isSample = useIntegrity().data?.marks.sample;
  const method = me.passkeyOnly && !isConfirmation ? 'passkey' : me.signsWith;

  async function sign(values: Values): Promise<void> {
    const signed = { digest, seen, ...body(values), zone: localZone() };
    const { password, code } = values;
    if (method === 'passkey') await postWithPasskey(to, signed);
    else if (method === 'oidc') await post(to, { ...signed, proof: await reauthenticate(to, signed) });
    else await post(to, { ...signed, password, code });
    onSigned?.();
  }

  return (
    <FormDialog {...dialog} record={`${to} ${record}`} version={digest ?? seen} submit="Sign" onSubmit={sign}>
      <div className="to-sign stack">
        <Details
          of={{
            ...what,
            Digest: digest && <code>{digest}</code>,
            Signer: `${me.name} (${me.username})${role ? `, as ${words(role)}` : ''}`,
            Time: `Stamped by the ledger, shown in ${localZone()}`,
            Meaning: <strong>{meaning}</strong>,
          }}
        />
      </div>
      {children}
      {method === 'passkey' ? (
        <>
          <p>Your device asks you to use your passkey. That is your electronic signature.</p>
          <PasskeysElsewhere />
        </>
      ) : method === 'oidc' ? (
        <p>A window opens, in which you sign in again. That is your electronic signature.</p>
      ) : (
        <Credentials
          hint={`Entering it is your electronic signature.${isSample ? ' The demo printed it beside its link.' : ''}`}
        />
      )}
    </FormDialog>
  );
}
