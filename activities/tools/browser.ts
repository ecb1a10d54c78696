import { BROWSER_PART, PLAYWRIGHT_BROWSERS } from '../../images/layout';
import { proxyVariables } from '../containers/image';
import type { ReadyPart } from '../containers/parts';
import { ensureTool, fillScript, type ToolContext } from './fetching';
import type { Contents } from './image-contents';

const SCRIPT = fillScript('browser.sh');
const CHROME = `${BROWSER_PART}/chrome`;

export const BROWSER_PROGRAMS = ['chromium', 'chromium-browser', 'google-chrome', CHROME];

export const BROWSER_VARIABLES = {
  PLAYWRIGHT_BROWSERS_PATH: PLAYWRIGHT_BROWSERS,
  PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD: '1',
  // Or `playwright install` would remove the links of every other release.
  PLAYWRIGHT_SKIP_BROWSER_GC: '1',
  PLAYWRIGHT_MCP_EXECUTABLE_PATH: CHROME,
  PUPPETEER_EXECUTABLE_PATH: CHROME,
  PUPPETEER_SKIP_DOWNLOAD: 'true',
  PUPPETEER_SKIP_CHROMIUM_DOWNLOAD: 'true',
  // For Karma, Lighthouse, and the drivers of Selenium.
  CHROME_BIN: CHROME,
  CHROMIUM_BIN: CHROME,
  CHROME_PATH: CHROME,
  CHROMEDRIVER_FILEPATH: `${BROWSER_PART}/commands/chromedriver`,
  SE_CHROMEDRIVER: `${BROWSER_PART}/commands/chromedriver`,
};

export async function ensureBrowser(context: ToolContext): Promise<ReadyPart> {
  return ensureTool(context, {
    key: `browser/chromium/${SCRIPT.version}`,
    target: BROWSER_PART,
    title: 'Chromium',
    async fill(filler) {
      await filler.run({ command: SCRIPT.command(BROWSER_PART), env: proxyVariables(), isOnline: true });
    },
  });
}

export function hasBrowser({ env, found }: Contents): boolean {
  return (
    BROWSER_PROGRAMS.some((name) => found.has(name)) ||
    Object.keys(env).some((name) =>
      /^(PLAYWRIGHT_BROWSERS_PATH|PUPPETEER_(EXECUTABLE_PATH|CACHE_DIR))$/.test(name),
    )
  );
}
