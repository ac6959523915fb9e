import { isObject, listAt, textAt, valueAt } from '@palimpsest/claude';
import type { RawJson } from '@palimpsest/json';
import { type Contract, fieldOf } from '../contract/contract.js';
import { settleValue, valueOf } from '../contract/value.js';
import { answersIn } from '../probes/oracle.js';
import { holdsIdentifier } from '../screen/exact.js';
import type { Piece } from '../screen/pieces.js';
import type { Doubt, Extraction, ItemKind, Quotation } from '../state.js';
import { excerpt } from '../values/text.js';
import { notFound, UNREADABLE } from './doubts.js';
import { ITEM_FIELDS } from '../facts/statements.js';
import { findIn, type Quotations } from './quotations.js';

const MAX_ITEMS = 500;
const MAX_TEXT_LENGTH = 1000;
const MAX_NAME_LENGTH = 256;

export interface InventorySource {
  contract?: Contract;
  quotations: Quotations;
  /** Whether a piece is among those that the inventory was asked about. */
  isNew: (piece: Piece) => boolean;
  /** The system prompt and tools, which outlive a summary. */
  context?: string;
  /** The revisions of the facts that the prompt listed as on record. */
  known: number[];
  /** No task is on record, so an answer that names none has not read the conversation. */
  needsTask: boolean;
}

/** The part of an answer whose quotations were found, and what was wrong with the rest. */
export interface Inventory {
  items: Extraction[];
  ended: { about: number; quotation: Quotation }[];
  doubts: Doubt[];
}

export async function readInventory(text: string, source: InventorySource): Promise<Inventory> {
  const answer = answersIn(text);
  const items = answer?.get('items');
  if (!answer || !items?.text.startsWith('[')) return { items: [], ended: [], doubts: [UNREADABLE] };
  const reader = new InventoryReader(source);
  const given = items.items();
  if (given.length > MAX_ITEMS) reader.doubt(`The answer has more than ${MAX_ITEMS} items.`);
  for (const item of given.slice(0, MAX_ITEMS)) await reader.readItem(item);
  for (const ended of listAt(answer.value, 'ended').slice(0, MAX_ITEMS)) await reader.readEnded(ended);
  if (source.needsTask && !given.some(({ value }) => textAt(value, 'kind') === 'task'))
    reader.doubt('The answer does not say what the task is.');
  return reader.inventory;
}

const isItemKind = (kind: string): kind is ItemKind => Object.hasOwn(ITEM_FIELDS, kind);

const nameAt = (item: unknown, key: string): string | undefined => {
  const name = valueAt(item, key);
  const isName = typeof name === 'string' || typeof name === 'number';
  return (isName && String(name).trim().slice(0, MAX_NAME_LENGTH).toWellFormed()) || undefined;
};

class InventoryReader {
  readonly inventory: Inventory = { items: [], ended: [], doubts: [] };

  constructor(private readonly source: InventorySource) {}

  doubt(detail: string): undefined {
    this.inventory.doubts.push({ detail });
  }

  async readItem(raw: RawJson): Promise<void> {
    const item = raw.value;
    if (!isObject(item)) return this.doubt('An item is not an object.');
    const earlierQuotation = await this.source.quotations.find(textAt(item, 'earlier', 'quote') ?? '');
    const quotation = await this.#locate(item, earlierQuotation?.revision);
    const stated = quotation && this.#statement(raw, raw, quotation);
    if (!quotation || !stated) return;
    // The earlier value is only history, so an item does not fall with it.
    const before = earlierQuotation && this.#value(raw, raw.get('earlier') as RawJson, earlierQuotation);
    const earlier =
      typeof before === 'object' ? { value: before.value, quotation: earlierQuotation! } : undefined;
    this.inventory.items.push({
      ...stated,
      quotation,
      earlier,
      replaces: this.#known(item.replaces),
      unclear: item.unclear === true || undefined,
    });
  }

  async readEnded(ended: unknown): Promise<void> {
    const about = this.#known(valueAt(ended, 'id'));
    const quotation = about === undefined ? undefined : await this.#locate(ended);
    if (about !== undefined && quotation) this.inventory.ended.push({ about, quotation });
  }

  #known(id: unknown): number | undefined {
    return this.source.known[Number(/^k(\d+)$/.exec(typeof id === 'string' ? id : '')?.[1]) - 1];
  }

  /** Words that only an earlier inventory's messages or the system prompt hold are passed over, and are no fault. */
  async #locate(item: unknown, notBefore = 0): Promise<Quotation | undefined> {
    const { quotations, isNew, context = '' } = this.source;
    const quote = textAt(item, 'quote') ?? '';
    const found =
      (await quotations.find(quote, (piece) => isNew(piece) && piece.revision >= notBefore)) ??
      (notBefore > 0 ? await quotations.find(quote, isNew) : undefined);
    if (!found && !(await quotations.find(quote)) && !findIn(context, quote))
      this.inventory.doubts.push(notFound(item, quote, 'the conversation', quotations));
    return found;
  }

  #statement(item: RawJson, holder: RawJson, quotation: Quotation) {
    const stated = this.#value(item, holder, quotation);
    return typeof stated === 'string' ? this.doubt(stated) : stated;
  }

  /** Returns what `holder` states of the item's field or kind, or else why that cannot be used. */
  #value(
    item: RawJson,
    holder: RawJson,
    quotation: Quotation,
  ): Pick<Extraction, 'kind' | 'field' | 'subject' | 'group' | 'value'> | string {
    const kind = textAt(item.value, 'kind') ?? '';
    const where = `The item that quotes ${JSON.stringify(excerpt(quotation.text))}`;
    if (isItemKind(kind)) {
      const value = (textAt(holder.value, 'text') ?? textAt(holder.value, 'value'))?.trim().toWellFormed();
      if (!value || value.length > MAX_TEXT_LENGTH) return `${where} needs one short sentence as its "text".`;
      // Only a person or the system gives instructions. Anyone else's words are at most a fact.
      const own =
        kind !== 'instruction' || ['user', 'system', 'summary'].includes(quotation.origin) ? kind : 'fact';
      return { kind: own, field: ITEM_FIELDS[own], value };
    }
    const { contract } = this.source;
    const name = textAt(item.value, 'field') ?? '';
    const field = fieldOf(contract, name);
    const given = holder.get('value') && valueOf(holder.get('value') as RawJson);
    if (kind !== 'field' || !field || given === undefined)
      return `${where} is of no kind or field that was asked for.`;
    const { value, fault } = settleValue(contract, name, given);
    // A value that does not fit its field is still worth keeping, in the source's words.
    if (fault)
      return {
        kind: 'fact',
        field: ITEM_FIELDS.fact,
        value: `${field.label}: ${String(given)}`.slice(0, MAX_TEXT_LENGTH),
      };
    const unquoted =
      field.type === 'identifier' &&
      [value ?? []].flat().find((each) => !holdsIdentifier(quotation.text, String(each)));
    if (unquoted)
      return `${where} gives the identifier ${JSON.stringify(unquoted)}, which its quotation does not hold.`;
    const group = field.group === undefined ? undefined : nameAt(item.value, 'row');
    return { field: name, subject: nameAt(item.value, 'subject'), group, value };
  }
}
