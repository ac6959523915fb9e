import { createHash } from 'node:crypto';
import {
  type Block,
  type Cell,
  headOf,
  INK,
  isPageOf,
  type Picture,
  type Report,
  RULE,
  spansOf,
  type Text,
  visible,
  WASH,
} from './document.js';

const STYLE = `
body { max-width: 62rem; margin: 0 auto; padding: 0 1rem 2rem; font: 15px/1.45 system-ui, sans-serif; color: ${INK.plain}; background: #fff }
header { position: sticky; top: 0; padding: .4rem; text-align: center; font-weight: 600; color: ${INK.doubt}; background: ${WASH.doubt} }
footer { margin-top: 2rem; color: ${INK.quiet}; font-size: .85em }
[id] { scroll-margin-top: 3rem }
h1 { margin: 2.5rem 0 1rem; font-size: 2rem }
h2 { margin-top: 3rem; border-bottom: 2px solid }
h3 { margin-top: 2.2rem; border-bottom: 1px solid ${RULE} }
h4 { margin-top: 1.8rem; padding: .35rem .5rem; background: ${WASH.plain}; font-size: 1.05em }
h5 { margin: 1.2rem 0 .3rem; font-size: 1em }
table { width: 100%; margin: .5rem 0; border-collapse: collapse; table-layout: fixed; font-size: .93em }
th, td { padding: .25rem .4rem; border-bottom: 1px solid ${RULE}; text-align: left; vertical-align: top }
thead th { background: ${WASH.plain} }
tbody th { width: 22%; font-weight: 400; color: ${INK.quiet} }
td, p, li, blockquote { white-space: pre-wrap; unicode-bidi: plaintext }
td, th, p, li, blockquote, h2, h3 { overflow-wrap: anywhere }
blockquote { margin: .5rem 0; padding: .6rem .8rem; background: ${WASH.quiet}; border-left: 3px solid ${RULE} }
.banner { padding: .6rem .8rem; font-size: 1.05em }
${Object.entries(WASH)
  .map(([tone, wash]) => `.on-${tone} { background: ${wash} }`)
  .join('\n')}
svg { display: block; width: 100%; max-width: 46rem }
${Object.entries(INK)
  .map(([tone, ink]) => `.${tone} { color: ${ink} }`)
  .join('\n')}
@media print { header { display: none } h2 { break-before: page } h3, h4, h5 { break-after: avoid } }
`;

const escaped = (text: string): string =>
  visible(text).replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

const inline = (text: Text): string =>
  spansOf(text)
    .map(({ text: words, tone, strong }) => {
      const shown = strong ? `<strong>${escaped(words)}</strong>` : escaped(words);
      return tone ? `<span class="${tone}">${shown}</span>` : shown;
    })
    .join('');

const cellOf = (cell: Cell): string =>
  isPageOf(cell) ? `<a href="#${escaped(cell.pageOf)}">Go</a>` : inline(cell);

function svg({ width, height, description, boxes, arrows, patches = [], labels = [] }: Picture): string {
  const drawn = [
    ...patches.map(
      ({ x, y, width: across, height: down, fill }) =>
        `<rect x="${x}" y="${y}" width="${across}" height="${down}" fill="${fill}"/>`,
    ),
    ...labels.map(
      ({ x, y, text, anchor }) =>
        `<text x="${x}" y="${y}" font-size="7" text-anchor="${anchor}" fill="${INK.plain}">${escaped(text)}</text>`,
    ),
    ...arrows.map(
      (arrow) =>
        `<polyline points="${arrow.join(' ')}" fill="none" stroke="${INK.quiet}" stroke-width=".8"/>` +
        `<polygon points="${headOf(arrow).join(' ')}" fill="${INK.quiet}"/>`,
    ),
    ...boxes.map(
      ({ x, y, width: across, height: down, tone, title, detail }) =>
        `<rect x="${x}" y="${y}" width="${across}" height="${down}" rx="3" fill="${WASH[tone]}" stroke="${INK[tone]}" stroke-width=".6"/>` +
        `<text x="${x + 6}" y="${y + 12}" font-size="7.5" font-weight="600" fill="${INK[tone]}">${escaped(title)}</text>` +
        `<text x="${x + 6}" y="${y + 23}" font-size="6.5" fill="${INK.plain}">${escaped(detail)}</text>`,
    ),
  ];
  return `<svg viewBox="0 0 ${width} ${height}" role="img" aria-label="${escaped(description)}">${drawn.join('')}</svg>`;
}

function element(block: Block): string {
  switch (block.kind) {
    case 'title':
      return `<h1>${escaped(block.text)}</h1>`;
    case 'heading':
      return `<h${block.level + 1}${block.anchor ? ` id="${escaped(block.anchor)}"` : ''}>${escaped(block.text)}</h${block.level + 1}>`;
    case 'paragraph':
      return `<p>${inline(block.text)}</p>`;
    case 'note':
      return `<p class="quiet"><small>${escaped(block.text)}</small></p>`;
    case 'banner':
      return `<p class="banner on-${block.tone}">${inline(block.text)}</p>`;
    case 'list':
      return `<ul>${block.items.map((item) => `<li>${inline(item)}`).join('')}</ul>`;
    case 'quote':
      return `<blockquote>${escaped(block.text)}</blockquote>`;
    case 'fields':
      return `<table>${block.rows.map(([label, value]) => `<tr><th scope="row">${escaped(label)}<td>${inline(value)}`).join('')}</table>`;
    case 'table': {
      const head = block.columns.map(
        ([heading, share]) => `<th scope="col" width="${share}%">${escaped(heading)}`,
      );
      const rows = block.rows.map((row) => `<tr>${row.map((cell) => `<td>${cellOf(cell)}`).join('')}`);
      return `<table><thead><tr>${head.join('')}<tbody>${rows.join('')}</table>`;
    }
    case 'picture':
      return svg(block.picture);
  }
}

/** Writes the report as one HTML file that runs nothing and fetches nothing. */
export async function* reportHtml(report: Report): AsyncIterable<string> {
  const marks = report.marks.join(' · ');
  const style = `${STYLE}@page { @top-center { content: ${JSON.stringify(marks)} } @bottom-right { content: "Page " counter(page) " of " counter(pages) } }\n`;
  const policy = `default-src 'none'; style-src 'sha256-${createHash('sha256').update(style).digest('base64')}'`;
  yield `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escaped(report.title)}</title>
<style>${style}</style>
${marks && `<header>${escaped(marks)}</header>`}
<main>
`;
  for await (const block of report.blocks()) yield `${element(block)}\n`;
  yield `</main>\n<footer>${escaped(report.footer)}</footer>\n</html>\n`;
}
