// What a person has typed and not yet sent. It is kept for the tab's life, and never holds a credential.
import { createContext, use, useState } from 'react';
import { MeContext } from '../api/me.js';

const PREFIX = 'draft ';
const UNKEPT = '[type=password], [type=file], [autocomplete=one-time-code]';

interface Stored {
  texts: Record<string, string>;
  choices: Record<string, string>;
  /** The version of the record on which the choices were made. */
  version?: string;
}

/** One form's unsent fields. Text outlasts a change of the record, but a choice must then be made again. */
class Draft {
  readonly #stored: Stored;

  constructor(
    private readonly key: string,
    version?: string,
  ) {
    const stored = JSON.parse(sessionStorage.getItem(key) ?? '{"texts":{},"choices":{}}') as Stored;
    this.#stored = stored.version === version ? stored : { texts: stored.texts, choices: {}, version };
  }

  get(name: string): string | undefined {
    const { texts, choices } = this.#stored;
    return [texts, choices].find((fields) => Object.hasOwn(fields, name))?.[name];
  }

  keep(field: HTMLInputElement): void {
    if (!field.name || field.matches(UNKEPT)) return;
    if (!field.matches('[type=radio], [type=checkbox]')) this.#stored.texts[field.name] = field.value;
    else this.#stored.choices[field.name] = field.checked ? field.value : '';
    try {
      sessionStorage.setItem(this.key, JSON.stringify(this.#stored));
    } catch {
      // The browser's storage is full. The form itself still holds the text.
    }
  }

  discard(): void {
    sessionStorage.removeItem(this.key);
  }
}

export const DraftContext = createContext<Draft | undefined>(undefined);

/** Opens the signed-in person's draft of this name. Someone who is not signed in has none. */
export function useDraft(name: string, version?: string): Draft | undefined {
  const me = use(MeContext);
  return useState(() => me && new Draft(`${PREFIX}${me.id} ${name}`, version))[0];
}

/** Returns what the surrounding form's draft held for a field when the field appeared. */
export function useDrafted(name: string | undefined): string | undefined {
  const draft = use(DraftContext);
  return useState(() => draft?.get(name ?? ''))[0];
}

/** Discards the tab's drafts, except those of one account. */
export function discardDrafts(except?: string): void {
  for (const key of Object.keys(sessionStorage))
    if (key.startsWith(PREFIX) && !key.startsWith(`${PREFIX}${except} `)) sessionStorage.removeItem(key);
}
