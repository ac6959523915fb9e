import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

test('no two DTOs share a name, since OpenAPI would keep the schema of only one', () => {
  const names = readdirSync(new URL('.', import.meta.url), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .flatMap(
      (file) => readFileSync(new URL(file, import.meta.url), 'utf8').match(/(?<=class )\w+Dto\b/g) ?? [],
    );
  expect(names).toContain('ReceiptDto');
  expect(names.filter((name, index) => names.indexOf(name) < index)).toEqual([]);
});
