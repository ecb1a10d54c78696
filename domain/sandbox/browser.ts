// Whether a repository's tests or scripts drive a browser.
import { isRecord, parseJson } from '../common/json';
import { shorten, storable } from '../common/text';
import type { RepoFiles } from './repo-files';

const DRIVER =
  /^(playwright(-core|-chromium)?|@playwright\/(test|experimental-ct-\w+|browser-chromium)|puppeteer(-core)?|jest-puppeteer|karma-chrome-launcher|chrome-launcher|chromedriver|selenium-webdriver|testem|@web\/test-runner|@vitest\/browser(-playwright)?)$/;
const PYTHON_DRIVER =
  /^[ \t"']*((?:pytest-)?playwright|selenium)(?![\w-])|["']((?:pytest-)?playwright|selenium)["'<>=~[ ]/im;
const MANIFEST = /(^|\/)(package\.json|pyproject\.toml|[\w-]*requirements[\w-]*\.txt)$/;
const CONFIGURATION = /(^|\/)playwright(-ct)?\.config\.[cm]?[jt]s$/;
const NOT_THE_PROJECT = /(^|\/)(node_modules|vendor|third[-_]?party|examples?|templates?|_*fixtures?_*)\//i;

/** Each one that is read costs every start a few milliseconds. */
const MAX_MANIFESTS = 30;
const MAX_SHOWN_PATH = 200;

/** Why the repository needs a browser, if it does. */
export async function detectBrowser(files: RepoFiles): Promise<string | undefined> {
  const find = (name: RegExp): string[] =>
    files.paths
      .filter((path) => name.test(path) && !NOT_THE_PROJECT.test(path))
      .sort((one, other) => one.split('/').length - other.split('/').length);
  const shown = (path: string): string => shorten(storable(path), MAX_SHOWN_PATH);

  const [configuration] = find(CONFIGURATION);
  if (configuration) return `found ${shown(configuration)}`;
  for (const path of find(MANIFEST).slice(0, MAX_MANIFESTS)) {
    const text = (await files.read(path)) ?? '';
    const driver = path.endsWith('.json') ? driverIn(parseJson(text)) : pythonDriverIn(text);
    if (driver) return `${shown(path)} names ${driver}`;
  }
  return undefined;
}

function driverIn(manifest: unknown): string | undefined {
  if (!isRecord(manifest)) return undefined;
  return [manifest.dependencies, manifest.devDependencies, manifest.optionalDependencies]
    .flatMap((list) => (isRecord(list) ? Object.keys(list) : []))
    .find((name) => DRIVER.test(name));
}

function pythonDriverIn(text: string): string | undefined {
  return PYTHON_DRIVER.exec(text)?.slice(1).find(Boolean);
}
