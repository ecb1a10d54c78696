// Which package manager a `package.json` asks for. The runner uses this too, so it imports no library.

export const PACKAGE_MANAGERS = ['npm', 'pnpm', 'yarn'] as const;
export type PackageManager = (typeof PACKAGE_MANAGERS)[number];

export interface ManagerVersion {
  name: PackageManager;
  /** A version, a range or a tag. */
  version: string;
  /** As Corepack writes it, such as `sha512.` and hex digits. */
  hash?: string;
}

/** It admits no path and no URL, which npm would install as readily as a version. */
const SPEC = /^(npm|pnpm|yarn)@([\w^~<>=*][\w.^~<>=*| -]{0,99})(?:\+(sha\d+\.[\da-f]+)|\+[\w.-]+)?$/;

export function parseManagerVersion(spec: string): ManagerVersion | undefined {
  const [, name, version, hash] = SPEC.exec(spec.trim()) ?? [];
  return version ? { name: name as PackageManager, version, hash } : undefined;
}

/** From `packageManager`, or else from `devEngines`. */
export function pinnedManager(manifest: unknown): ManagerVersion | undefined {
  const { packageManager, devEngines } = Object(manifest) as Record<string, unknown>;
  if (typeof packageManager === 'string') return parseManagerVersion(packageManager);
  const [engine] = [(Object(devEngines) as Record<string, unknown>).packageManager].flat();
  const { name, version = '*' } = Object(engine) as Record<string, unknown>;
  return typeof name === 'string' && typeof version === 'string'
    ? parseManagerVersion(`${name}@${version}`)
    : undefined;
}

export function majorOf(version: string): number | undefined {
  const digits = /^[v^~>= ]*(\d+)/.exec(version)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** Knows the usual ranges, and says no to any other. */
export function fits(version: string, range: string): boolean {
  const [, operator, least] = /^(\^|>=)? ?(\d+(?:\.\d+){0,2})(?:\.x)*$/.exec(range) ?? [];
  if (!least) return version === range;
  if (!operator) return `${version}.`.startsWith(`${least}.`);
  const isNewEnough = /^\d/.test(version) && version.localeCompare(least, 'en', { numeric: true }) >= 0;
  return isNewEnough && (operator === '>=' || majorOf(version) === majorOf(least));
}

/** Yarn 2 and later are another program than Yarn 1, with other flags and settings. */
export function isLaterYarn({ name, version }: ManagerVersion): boolean {
  return name === 'yarn' && ((majorOf(version) ?? 1) > 1 || version === 'stable' || version === 'berry');
}
