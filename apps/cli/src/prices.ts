import type { Prices } from '@palimpsest/claude/prices.js';
import { readText } from '@palimpsest/document/text.js';

/** The prices of a `--prices` file, or else the list prices. */
export async function readPrices(file: string | undefined): Promise<Prices> {
  if (file === undefined) return (await import('@palimpsest/claude/prices-listed.js')).LISTED_PRICES;
  const { parsePrices } = await import('@palimpsest/claude/prices-file.js');
  return parsePrices(await readText(file), file);
}
