import PDFDocument from 'pdfkit';
import { setImmediate as breathe } from 'node:timers/promises';
import type { Report } from '../document.js';
import { Layout } from './layout.js';
import { Pages } from './pages.js';

/** Streams the report's pages as PDF/A-2a. The same report gives the same bytes. */
export async function* reportPdf(report: Report): AsyncIterable<Buffer> {
  const document = new PDFDocument({
    subset: 'PDF/A-2a',
    pdfVersion: '1.7',
    tagged: true,
    // Each cell's tag is an object of its own, so they are packed and compressed together.
    ...{ objectStreams: true },
    lang: 'en',
    displayTitle: true,
    info: { Title: report.title, Creator: report.software, CreationDate: report.date },
    autoFirstPage: false,
    font: '',
  });
  const pages = new Pages(document, report);
  const layout = new Layout(pages);
  for await (const block of report.blocks()) {
    layout.place(block);
    const bytes = document.read() as Buffer | null;
    if (!bytes) continue;
    yield bytes;
    await breathe();
  }
  pages.end();
  yield* document as AsyncIterable<Buffer>;
}
