// A repository's own settings file. Editors get its shape as a JSON Schema.
import { type Document, isMap, isScalar } from 'yaml';
import { z } from 'zod';
import type { FieldError } from '../common/refusal';
import { CommitId } from '../common/shapes';
import { formatBytes, KB, line } from '../common/text';
import { HostRule } from '../network/hosts';
import { ImageName, Script, Services, Variables, Verify } from '../sandbox/environment';
import { Tool } from '../sandbox/tool-versions';
import { Pattern } from '../workflow/protect';
import { fitTo, inOrderOfLines, jsonSchemaOf, readYamlFile } from '../yaml/read';

export const CONFIG_PATH = '.runtree/config.yaml';
export const CONFIG_PATHS = [CONFIG_PATH, '.runtree/config.yml'];
export const MAX_CONFIG_BYTES = 128 * KB;

export const RepoConfig = z
  .strictObject({
    setup: Script.describe('A bash script that runs before the work. Empty: none'),
    verify: Verify.describe('The commands that test the code, by name. Agents are told of them'),
    tests: z.array(Pattern).max(100).describe('Test files beyond the usual names'),
    toolchains: z
      .partialRecord(Tool, line(100))
      .describe('Versions, as in .nvmrc or .tool-versions. They outrank such files'),
    browser: z.boolean().describe('Whether sandboxes have a browser'),
    image: ImageName.describe("core, node, full, or an image of your own, which needs an admin's consent"),
    services: Services.describe("Containers beside each sandbox. Their images need an admin's consent"),
    env: Variables.describe("Variables for each sandbox. A secret needs an admin's consent"),
    hosts: z.array(HostRule).max(200).describe("What a sandbox must reach. Each needs an admin's consent"),
  })
  .partial();
export type RepoConfig = z.infer<typeof RepoConfig>;

export const ConfigFile = z.object({
  path: z.string(),
  commit: CommitId.nullable().describe('Null for a draft that is being tried'),
  source: z.string(),
});
export type ConfigFile = z.infer<typeof ConfigFile>;

/** What a tree found when it looked for the file. */
export interface PinnedConfig {
  file: ConfigFile | null;
}

export function readConfig(source: string): { config?: RepoConfig; errors: FieldError[] } {
  const { value, error, locate } = readYamlFile(source, keepTextAsWritten);
  if (error) return { errors: [error] };
  const { data, misfits } = fitTo(RepoConfig, value ?? {});
  return { config: data, errors: inOrderOfLines(misfits.map(locate)) };
}

/** Throws an InvalidFile if the file has errors. */
export function configIn(file: ConfigFile | null | undefined): RepoConfig {
  if (!file) return {};
  const { config, errors } = readConfig(file.source);
  if (!config) throw new InvalidFile(file.path, errors);
  return config;
}

export class InvalidFile extends Error {
  constructor(
    readonly path: string,
    readonly errors: FieldError[],
  ) {
    super(errors.map((error) => describeFinding(path, error)).join('\n'));
  }
}

/** As compilers print it, so that an editor can jump there. */
export function describeFinding(path: string, { line = 1, column = 1, field, message }: FieldError): string {
  return `${path}:${line}:${column}: ${field} ${message}`;
}

export function atFirstLine(message: string): FieldError {
  return { field: 'source', line: 1, column: 1, message };
}

export function tooLargeFile(maxBytes: number): FieldError {
  return atFirstLine(`is larger than the limit of ${formatBytes(maxBytes)}.`);
}

export function configJsonSchema(): object {
  return jsonSchemaOf(RepoConfig, 'Runtree settings');
}

/** So that `PORT: 3000`, `CI: true` and `python: 3.10` need no quotes. */
function keepTextAsWritten(document: Document): void {
  const valuesOf = (map: unknown): unknown[] => (isMap(map) ? map.items.map(({ value }) => value) : []);
  const services = valuesOf(document.get('services')).filter(isMap);
  const maps = [
    document.get('env'),
    document.get('verify'),
    document.get('toolchains'),
    ...services.map((service) => service.get('env')),
  ];
  for (const text of maps.flatMap(valuesOf)) {
    if (isScalar(text) && text.value !== null) text.value = text.source;
  }
}
