import { headOf, INK, type Picture, WASH } from '../document.js';
import { PAGE, type Pages } from './pages.js';
import { fillOf, points, widthOf } from './typesetter.js';

const ANCHORS = { start: 0, middle: 0.5, end: 1 };

const strokeOf = (colour: string, width: number): string => `${fillOf(colour).toUpperCase()} ${width} w`;

/** Returns the operators that draw a picture at the page's current place. */
export function drawing(pages: Pages, { boxes, arrows, patches = [], labels = [] }: Picture): string {
  const at = (x: number, y: number) => `${points(PAGE.left + x)} ${points(pages.y + y)}`;
  const rectangle = ({ x, y, width, height }: Record<'x' | 'y' | 'width' | 'height', number>) =>
    `${at(x, y)} ${points(width)} ${points(height)} re`;
  const path = (corners: [number, number][]) =>
    corners.map(([x, y], index) => `${at(x, y)} ${index === 0 ? 'm' : 'l'}`).join(' ');
  return [
    ...patches.map((patch) => `${fillOf(patch.fill)} ${rectangle(patch)} f\n`),
    ...labels.map(({ x, y, text, anchor }) => {
      const line = pages.label(text, 7, {});
      return pages.shown(line, 7, PAGE.left + x - ANCHORS[anchor] * widthOf(line, 7), pages.y + y);
    }),
    ...arrows.map(
      (arrow) =>
        `${strokeOf(INK.quiet, 0.8)} ${path(arrow)} S ${fillOf(INK.quiet)} ${path(headOf(arrow))} f\n`,
    ),
    ...boxes.map((box) => {
      const { tone, title, detail } = box;
      const [x, y] = [PAGE.left + box.x + 6, pages.y + box.y];
      return (
        `${fillOf(WASH[tone])} ${strokeOf(INK[tone], 0.6)} ${rectangle(box)} B\n` +
        pages.shown(pages.label(title, 8, { tone, strong: true }), 8, x, y + 12) +
        pages.shown(pages.label(detail, 7, {}), 7, x, y + 23)
      );
    }),
  ].join('');
}
