import type { AccountView, PasskeyView } from '@palimpsest/identity';
import { useMe } from '../api/me.js';
import { post, route } from '../api/request.js';
import { FormButton } from '../design/dialog.js';
import { Field, Reason, type Values } from '../design/form.js';
import { Section } from '../design/page.js';
import { Badge, Notice } from '../design/status.js';
import { Lines, Table } from '../design/table.js';
import { Time } from '../design/time.js';
import { Credentials } from '../signing/credentials.js';
import { PasskeysElsewhere, usePasskeyOrigin } from '../signing/passkey-origin.js';
import { addPasskey, ENROLMENT } from '../signing/passkey.js';
import { reauthenticate } from '../signing/single-sign-on.js';

type Holder = Pick<AccountView, 'id' | 'passkeys'>;

export const Fingerprint = ({ of }: { of: string }) => <code className="fingerprint">{of}</code>;

export const PasskeyTable = ({ account, mayRemove }: { account: Holder; mayRemove: boolean }) => (
  <Table
    name="Passkeys"
    rows={account.passkeys}
    keyOf={({ id }) => id}
    columns={{
      Passkey: ({ label, host }) => <Lines below={`For ${host}`}>{label}</Lines>,
      Fingerprint: ({ fingerprint }) => <Fingerprint of={fingerprint} />,
      Enrolled: ({ enrolledAt }) => <Time at={enrolledAt} />,
      Status: ({ waiting }) =>
        waiting ? (
          <Badge tone="attention">Waits for a second person</Badge>
        ) : (
          <Badge tone="good">In force</Badge>
        ),
      Action: mayRemove ? (passkey) => <Remove account={account} passkey={passkey} /> : undefined,
    }}
  />
);

const Remove = ({ account, passkey }: { account: Holder; passkey: PasskeyView }) => (
  <FormButton
    name="Remove"
    title={`Remove the passkey “${passkey.label}”`}
    record={passkey.id}
    submit="Remove"
    grave
    onSubmit={({ reason }) =>
      post(route`/v1/accounts/${account.id}/passkeys/removals`, { passkey: passkey.id, reason })
    }
  >
    <p>
      It stops working at once, and the sessions that it began end. Its signatures stand.
      {!passkey.waiting && ' New signatures still take a passkey.'}
    </p>
    <Reason />
  </FormButton>
);

function AddPasskey() {
  const isLinked = useMe().signsWith === 'oidc';
  const add = async ({ label, password, code }: Values) =>
    addPasskey(isLinked ? { proof: await reauthenticate(ENROLMENT, {}) } : { password, code }, label);
  return (
    <FormButton name="Add a passkey" title="Add a passkey" submit="Continue" onSubmit={add}>
      <p>
        Once a second person has confirmed it, every signature of yours takes a passkey, here in the console.
        That cannot be undone.
      </p>
      <Field label="Name" name="label" hint="Such as “Work laptop”. Optional." />
      {isLinked ? <p>A window opens, in which you sign in again.</p> : <Credentials />}
    </FormButton>
  );
}

export function MyPasskeys() {
  const me = useMe();
  const { isHere } = usePasskeyOrigin();
  const hasNoneInForce = me.passkeys.every(({ waiting }) => waiting);
  return (
    <Section title="Passkeys" actions={isHere && <AddPasskey />}>
      <div className="stack">
        {me.passkeyOnly && hasNoneInForce && (
          <Notice tone="attention" title="You cannot sign until you have a passkey in force" />
        )}
        <p>
          {me.passkeys.length === 0
            ? "With a passkey, your signatures are your own. Without one, they are the ledger's word that you signed."
            : 'Keep each fingerprint outside this ledger, and give it to the second person and to inspectors yourself. With it, they can tell your signature from a forgery.'}
        </p>
        <PasskeysElsewhere />
        {me.passkeys.length > 0 && <PasskeyTable account={me} mayRemove />}
      </div>
    </Section>
  );
}
