import { hasText, NEEDS_TEXT } from '@palimpsest/domain';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useRef } from 'react';
import { useSearchParams } from 'wouter';
import { noteFailure, refresh } from '../api/reads.js';
import { ApiError } from '../api/request.js';
import { DraftContext, useDraft } from './drafts.js';
import { RecordChanged } from './record-changed.js';
import { Notice } from './status.js';
import { Time } from './time.js';

export { Checkbox, Field, RadioGroup, Reason, Select, TextArea } from './fields.js';

/** A form's filled-in fields, by name. */
export type Values = Partial<Record<string, string>>;

/** Space that came along with a pasted case number is dropped. A password is taken as typed. */
function valuesOf(form: HTMLFormElement): Values {
  const entries = [...new FormData(form)].flatMap(([name, value]) => {
    if (typeof value !== 'string') return [];
    const text = form.querySelector(`[name="${name}"][type=password]`) ? value : value.trim();
    return hasText(text) ? [[name, text]] : [];
  });
  return Object.fromEntries(entries) as Values;
}

/**
 * Runs a command that a person sets off, once however fast they click. If it shows that their session has
 * ended, they are asked to sign in.
 */
export function useCommand<Input = void, Result = unknown>(run: (input: Input) => Promise<Result>) {
  // `isPending` is set only by the next render, which a second click can come before.
  const isRunning = useRef(false);
  const mutation = useMutation<Result, Error, Input>({
    mutationFn: run,
    networkMode: 'always',
    // The input may hold a password, so it is not kept.
    gcTime: 0,
    onError: noteFailure,
    onSettled: () => void (isRunning.current = false),
  });
  const mutate: typeof mutation.mutate = (...given) => {
    if (isRunning.current) return;
    isRunning.current = true;
    mutation.mutate(...given);
  };
  return { ...mutation, mutate };
}

export interface FormProps {
  submit: string;
  onSubmit: (values: Values) => Promise<unknown>;
  onCancel?: () => void;
  /** Marks an action that cannot be undone. */
  grave?: boolean;
  /** Names the draft, which by default belongs to the address. One that `stays` outlasts a success. */
  draft?: { name: string; version?: string; stays?: boolean };
  /** What the page knows to have changed since the person began to read. */
  changes?: ReactNode;
  /** The page no longer offers this form. */
  isOutdated?: boolean;
  children?: ReactNode;
}

/** What is typed in a form is kept until it has been sent or cancelled, and is filled in when the form returns. */
export function Form(props: FormProps) {
  const { submit, onSubmit, onCancel, grave, changes, isOutdated, children } = props;
  const { name, version, stays } = props.draft ?? { name: location.pathname + location.search + submit };
  const draft = useDraft(name, version);
  const { mutate, isPending, error } = useCommand(async (values: Values) => {
    await onSubmit(values).catch(reloadIfMoved);
    if (!stays) draft?.discard();
  });
  return (
    <form
      className="form"
      onInput={({ target }) => {
        const field = target as HTMLInputElement;
        checkText(field);
        draft?.keep(field);
      }}
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        const form = event.currentTarget;
        form.querySelectorAll<HTMLInputElement>('[required]').forEach(checkText);
        if (form.reportValidity()) mutate(valuesOf(form), { onError: (cause) => askAgain(form, cause) });
      }}
    >
      <DraftContext value={draft}>{children}</DraftContext>
      {!isPending && <Refusal error={error} changes={changes} isOutdated={isOutdated} />}
      <div className="actions">
        <button className={grave ? 'grave' : 'primary'} aria-disabled={isPending}>
          {isPending ? 'Working…' : submit}
        </button>
        {onCancel && (
          <button
            type="button"
            onClick={() => {
              draft?.discard();
              onCancel();
            }}
          >
            Cancel
          </button>
        )}
      </div>
    </form>
  );
}

/** The browser takes spaces for an answer to a required field, and the ledger does not. */
function checkText(field: HTMLInputElement): void {
  const isBlank = field.required && field.type !== 'password' && field.value !== '' && !hasText(field.value);
  field.setCustomValidity(isBlank ? `${field.labels?.[0]?.textContent ?? 'This'} ${NEEDS_TEXT}` : '');
}

/** After a conflict the page is reloaded, so that it shows the record as it now stands. */
async function reloadIfMoved(error: unknown): Promise<never> {
  if (error instanceof ApiError && error.status === 409) await refresh();
  throw error;
}

function Refusal({
  error,
  changes,
  isOutdated,
}: { error: Error | null } & Pick<FormProps, 'changes' | 'isOutdated'>) {
  const listed = error instanceof ApiError && !changes ? error.details.changes : undefined;
  const lines = listed?.map(({ text, by, at }) => (
    <>
      {text}{' '}
      <span className="quiet">
        ({by}, <Time at={at} />)
      </span>
    </>
  ));
  if (lines)
    return <RecordChanged changes={lines}>Nothing was recorded, and what you typed is kept.</RecordChanged>;
  return (
    <>
      {changes ||
        (isOutdated && (
          <RecordChanged changes={[]}>The page no longer offers this. What you typed is kept.</RecordChanged>
        ))}
      {error && <Notice tone="bad">{error.message}</Notice>}
    </>
  );
}

/** Empties the credential that was refused, and puts the cursor there. */
function askAgain(form: HTMLFormElement, cause: Error): void {
  const name = cause instanceof ApiError && /code/.test(cause.code) ? 'code' : 'password';
  const input = form.querySelector<HTMLInputElement>(`input[name=${name}]`);
  if (!input) return;
  input.value = '';
  input.focus();
}

/**
 * A filter form that keeps its fields in the address, so that a filtered view can be bookmarked and shared.
 */
export function Filters({ submit = 'Apply', children }: { submit?: string; children: ReactNode }) {
  const [search, setSearch] = useSearchParams();
  return (
    <form
      key={search.toString()}
      className="filters"
      onSubmit={(event) => {
        event.preventDefault();
        setSearch(valuesOf(event.currentTarget) as Record<string, string>);
      }}
    >
      {children}
      <button>{submit}</button>
    </form>
  );
}

export const useFilters = (): Values => Object.fromEntries(useSearchParams()[0]);

/** A button that does one thing, and says so if it fails. */
export function CommandButton(props: {
  run: () => Promise<unknown>;
  className?: string;
  busy?: string;
  children: ReactNode;
}) {
  const { mutate, isPending, error } = useCommand(props.run);
  return (
    <>
      <button type="button" className={props.className} aria-disabled={isPending} onClick={() => mutate()}>
        {(isPending && props.busy) || props.children}
      </button>
      {error && (
        <span className="refused" role="alert">
          {error.message}
        </span>
      )}
    </>
  );
}
