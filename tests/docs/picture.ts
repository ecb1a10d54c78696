import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../server/settings';

const MARGIN = 8;
const LEAST_HEIGHT = 400;

/** Of the window, which by default is as high as its page, or only of its part from one element down to another. */
export async function picture(
  page,
  name,
  { width = 1100, height = undefined, from = undefined, to = undefined } = {},
) {
  if (!process.env.TAKE_PICTURES) return;
  await page.setViewportSize({ width, height: height ?? LEAST_HEIGHT });
  height ??= await page.locator('main').evaluate((main) => main.offsetTop + main.scrollHeight);
  await page.setViewportSize({ width, height });
  let clip;
  if (from) {
    const [top, bottom] = await Promise.all(
      [from, to].map((each) => page.locator(each).first().boundingBox()),
    );
    clip = { x: 0, y: top.y - MARGIN, width, height: bottom.y + bottom.height - top.y + 2 * MARGIN };
  }
  await page.screenshot({
    path: join(PACKAGE_ROOT, `docs/pictures/${name}.png`),
    clip,
    animations: 'disabled',
  });
}
