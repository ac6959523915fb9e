// Reads PDFs with Poppler, and checks them with veraPDF.
import { execFileSync, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { scratchFolders } from './scratch-ledger.js';

const VERAPDF = process.env.PALIMPSEST_TEST_VERAPDF ?? 'verapdf';

export const hasPoppler = !spawnSync('pdftotext', ['-v']).error;
export const hasVeraPdf = spawnSync('which', [VERAPDF]).status === 0;

/** Returns each page's text on one line, in the order in which it is drawn. */
export const pagesOf = (pdf) =>
  execFileSync('pdftotext', ['-raw', '-', '-'], { input: pdf, maxBuffer: 2 ** 28 })
    .toString()
    .split('\f')
    .slice(0, -1)
    .map((page) => page.replace(/\s+/g, ' '));

/** Returns, under each PDF's name, the clauses of PDF/A-2a that it breaks. One run of veraPDF checks them all. */
export function archivalFaults(pdfs) {
  const { root } = scratchFolders();
  const paths = Object.entries(pdfs).map(([name, pdf]) => {
    writeFileSync(join(root, `${name}.pdf`), pdf);
    return join(root, `${name}.pdf`);
  });
  // Its package brings a Java of its own.
  const env = { ...process.env, JAVA_HOME: '', PATH: dirname(VERAPDF) + delimiter + process.env.PATH };
  const { stdout } = spawnSync(VERAPDF, ['--flavour', '2a', '--format', 'json', ...paths], {
    env,
    maxBuffer: 2 ** 28,
  });
  return Object.fromEntries(
    JSON.parse(stdout.toString()).report.jobs.map(
      ({ itemDetails, validationResult: [{ compliant, details }] }) => [
        /([^/]+)\.pdf$/.exec(itemDetails.name)[1],
        compliant ? [] : details.ruleSummaries.map(({ clause, description }) => `${clause}: ${description}`),
      ],
    ),
  );
}
