import type { Ledger } from '@palimpsest/ledger';
import type { PacketSource } from '@palimpsest/packet';
import type { Report } from './document.js';
import { reportHtml } from './html.js';
import type { PacketDetails } from './packet-content.js';
import { PacketReport } from './report.js';

export async function* reportPdf(report: Report): AsyncIterable<Buffer> {
  // Loading pdfkit takes longer than most commands do.
  yield* (await import('./pdf/pdf.js')).reportPdf(report);
}

/** Returns the report's HTML and PDF, both made from one model. */
export function reportFiles(ledger: Ledger, packed: PacketDetails): PacketSource['report'] {
  const report = new PacketReport(ledger, packed);
  return {
    html: () => reportHtml(report),
    pdf: () => reportPdf(report),
  };
}
