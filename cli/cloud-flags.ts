// The flags that make a secret a cloud credential.
import { type Command, InvalidArgumentError, Option } from '@commander-js/extra-typings';
import { Cloud, type CloudInput, cloudLookingIn } from '../domain/agent/cloud';
import type { WithFlags } from './flags';

interface CloudFlags {
  cloud?: Cloud;
  region?: string;
  gcpProject?: string;
  model?: Record<string, string> | false;
  tokenUrl?: string | false;
}

export function cloudFlags<Args extends unknown[], Flags extends Record<string, unknown>>(
  command: Command<Args, Flags>,
): WithFlags<Args, Flags, CloudFlags> {
  return command
    .optionsGroup('For a cloud credential (what is left out stays):')
    .addOption(
      new Option('--cloud <name>', 'the cloud, unless its usual name says so').choices(Cloud.options),
    )
    .option('--region <name>', 'of Bedrock or Vertex AI')
    .option('--gcp-project <id>', "of Vertex AI, if it is not the key's own")
    .option('--model <name=id>', "a model's deployment, id or ARN; repeat for more", addModel)
    .option('--no-model', 'forget the listed models')
    .option('--token-url <url>', "a private endpoint for Google's access tokens")
    .option('--no-token-url', "go back to Google's own") as never;
}

function addModel(text: string, earlier: Record<string, string> | false = {}): Record<string, string> {
  const [, name, id] = /^([^=]+)=(.+)$/.exec(text) ?? [];
  if (!name || !id) {
    throw new InvalidArgumentError("Give the maker's name and the cloud's, as in gpt-5.5=prod.");
  }
  return { ...earlier, [name]: id };
}

/** The API checks that the cloud takes each of them. */
export function cloudInput(name: string, flags: CloudFlags): CloudInput | undefined {
  const { cloud, region, gcpProject: project, model, tokenUrl } = flags;
  if ((cloud ?? region ?? project ?? model ?? tokenUrl) === undefined) return undefined;
  const provider = cloud ?? cloudLookingIn(name);
  if (!provider) throw new Error(`Say with --cloud which cloud ${name} is for: ${Cloud.options.join(', ')}.`);
  const models = model === false ? {} : model;
  return { provider, region, project, models, tokenUrl: tokenUrl === false ? null : tokenUrl };
}
