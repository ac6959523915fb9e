import { useState } from 'react';
import { Field, TextArea } from '../../../console/src/design/fields.js';
import type { Trust } from '../messages.js';

/** The fields as they were typed. */
export type Typed = Partial<Record<keyof Trust, string>>;

const MAX_FILE_BYTES = 4 * 1024 ** 2;

/** Typed on `Trust`, so that whatever `verify` comes to take does not compile until it has a field here. */
const FIELDS: Record<Exclude<keyof Trust, 'quorum' | 'onlyPasskeys'>, { label: string; hint: string }> = {
  key: {
    label: "The ledger's key",
    hint: "Get it from the ledger's owner, by another route than the packet. Without it, nothing shows who made the packet (--key).",
  },
  since: {
    label: 'An earlier checkpoint',
    hint: 'One that you kept. The packet must extend it (--since).',
  },
  tsaCa: {
    label: "A timestamp authority's certificates",
    hint: "In PEM form. The packet's timestamps must have been issued under them (--tsa-ca).",
  },
  witnesses: {
    label: "Witnesses' keys",
    hint: 'One on each line. They must have cosigned the export (--witness).',
  },
  passkeys: {
    label: "Signers' passkey fingerprints",
    hint: "One on each line, each from its holder. Every signature in a holder's name must be made with one (--passkey).",
  },
};

/** Returns the options of `verify`. A field that is left empty is an option that is not given. */
export function trustIn(typed: Typed): Trust {
  const given = Object.entries(typed).flatMap(([name, text]) => (text.trim() ? [[name, text.trim()]] : []));
  const { quorum, passkeys, onlyPasskeys, ...rest } = Object.fromEntries(given.sort()) as Typed;
  return {
    ...rest,
    quorum: quorum ? Number(quorum) : undefined,
    passkeys: passkeys?.split(/\s*[\n,]\s*/),
    onlyPasskeys: !!onlyPasskeys,
  };
}

interface Props {
  typed: Typed;
  onChange: (change: (typed: Typed) => Typed) => void;
}

function TrustField({ name, typed, onChange }: Props & { name: keyof typeof FIELDS }) {
  const [fault, setFault] = useState<string>();
  const { label, hint } = FIELDS[name];

  function set(text: string): void {
    setFault(undefined);
    onChange((now) => ({ ...now, [name]: text }));
  }

  function load(file: File): void {
    if (file.size > MAX_FILE_BYTES)
      return setFault(`${file.name} is over 4 MiB, so it is not the right file.`);
    // Unlike `file.text`, this also reads the UTF-16 that PowerShell writes.
    const reader = new FileReader();
    reader.onload = () => set(reader.result as string);
    reader.onerror = () => setFault(`${file.name} cannot be read.`);
    reader.readAsText(file);
  }

  return (
    <div className="trust">
      <TextArea
        label={label}
        hint={hint}
        value={typed[name] ?? ''}
        onChange={({ target }) => set(target.value)}
        spellCheck={false}
      />
      <label className="button">
        From a file…
        <input
          className="unseen"
          type="file"
          aria-label={`From a file: ${label}`}
          onChange={({ target }) => {
            if (target.files?.[0]) load(target.files[0]);
            target.value = '';
          }}
        />
      </label>
      {fault && (
        <span className="refused" role="alert">
          {fault}
        </span>
      )}
    </div>
  );
}

export function TrustFields(props: Props) {
  const { key: _key, ...others } = props.typed;
  const [startsOpen] = useState(Object.values(others).some(Boolean));
  return (
    <>
      <TrustField name="key" {...props} />
      <details className="card" open={startsOpen}>
        <summary>More to check it against</summary>
        <div className="stack">
          <TrustField name="since" {...props} />
          <TrustField name="tsaCa" {...props} />
          <TrustField name="witnesses" {...props} />
          <Field
            label="Quorum"
            hint="How many of the witnesses must have cosigned. By default all must (--quorum)."
            inputMode="numeric"
            value={props.typed.quorum ?? ''}
            onChange={({ target: { value: quorum } }) => props.onChange((now) => ({ ...now, quorum }))}
          />
          <TrustField name="passkeys" {...props} />
          <label className="check">
            <input
              type="checkbox"
              checked={!!props.typed.onlyPasskeys}
              onChange={({ target: { checked } }) =>
                props.onChange((now) => ({ ...now, onlyPasskeys: checked ? 'yes' : '' }))
              }
            />{' '}
            Only these passkeys may have signed, whoever is named (--only-passkeys)
          </label>
        </div>
      </details>
    </>
  );
}
