import { readFileSync } from 'node:fs';

export const VERIFIER_URL = new URL('../../dist/verifier/verify.html', import.meta.url).href;

/** The label of the page's field for each option of `verifyPacket`. */
export const TRUST_LABELS = {
  key: "The ledger's key",
  since: 'An earlier checkpoint',
  tsaCa: "A timestamp authority's certificates",
  witnesses: "Witnesses' keys",
  quorum: 'Quorum',
  passkeys: "Signers' passkey fingerprints",
};

/** Runs in the page. It types, drops the file, waits, and takes what "Save this result" would save. */
async function dropAndWait({ zip, fields, onlyPasskeys }) {
  const until = (find) =>
    new Promise((resolve) => {
      const look = () => find() && (watcher.disconnect(), resolve(find()));
      const watcher = new MutationObserver(look);
      watcher.observe(document.body, { subtree: true, childList: true, characterData: true });
      look();
    });
  const withText = (selector, text) =>
    [...document.querySelectorAll(selector)].find(({ textContent }) => textContent.includes(text));
  for (const [label, value] of Object.entries(fields)) {
    const { control } = withText('label[for]', label);
    Object.getOwnPropertyDescriptor(control.constructor.prototype, 'value').set.call(control, value);
    control.dispatchEvent(new Event('input', { bubbles: true }));
    await null;
  }
  const { control: box } = withText('label', 'Only these passkeys');
  if (box.checked !== onlyPasskeys) box.click();
  await null;
  const name = `${crypto.randomUUID()}.zip`;
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([Uint8Array.fromBase64(zip)], name));
  document.querySelector('.drop').dispatchEvent(new DragEvent('drop', { bubbles: true, dataTransfer }));
  const notice = await until(() => withText('.verdict .notice, .notice.bad', name));
  if (!notice.closest('.verdict')) return { refusal: notice.lastChild.textContent };
  const saved = new Promise((resolve) => {
    HTMLAnchorElement.prototype.click = () => {};
    const create = (window.createUrl ??= URL.createObjectURL);
    URL.createObjectURL = (blob) => (resolve(blob), (URL.createObjectURL = create), '');
  });
  withText('button', 'Save this result').click();
  return {
    verdict: notice.firstChild.textContent,
    findings: [
      ...(withText('section h2', 'Findings')?.closest('section').querySelectorAll('tbody tr') ?? []),
    ].map(({ cells }) => cells[0].textContent),
    mayRead: !!withText('a', 'Read the packet'),
    result: JSON.parse(await (await saved).text()),
  };
}

/** Has an open verify.html check a packet, given as a path or as bytes, and returns what the page then shows. */
export function verifyInPage(page, source, trust = {}) {
  const zip = (typeof source === 'string' ? readFileSync(source) : Buffer.from(source)).toString('base64');
  const fields = Object.fromEntries(
    Object.entries(TRUST_LABELS).map(([name, label]) => [label, [trust[name] ?? []].flat().join('\n')]),
  );
  return page.evaluate(dropAndWait, { zip, fields, onlyPasskeys: !!trust.onlyPasskeys });
}
