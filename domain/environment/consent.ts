// Whoever can push to a repository can write its files, and need not be a member. So what reaches beyond the sandbox
// needs an admin's word: a secret, a host, and an image, which the engine may hold under a login or fetch from anywhere.
import { z } from 'zod';
import { allows, destinationOf, HostRule } from '../network/hosts';
import type { ProjectSettings } from '../project/project';
import { ImageName } from '../sandbox/environment';
import { SecretName } from '../secret/secret';

export const Consent = z
  .strictObject({
    secrets: z.array(SecretName).max(200).default([]),
    hosts: z.array(HostRule).max(200).default([]),
    images: z.array(ImageName).max(200).default([]),
  })
  .meta({ id: 'RepoConsent' });
export type Consent = z.infer<typeof Consent>;

type Allowances = Pick<ProjectSettings, 'allowedSecrets' | 'allowedHosts' | 'allowedImages'>;

/** The part of what is named that the project does not allow yet. */
export function withoutConsent({ secrets, hosts, images }: Consent, project: Allowances): Consent {
  return {
    secrets: [...new Set(secrets)].filter((name) => !project.allowedSecrets.includes(name)),
    hosts: [...new Set(hosts)].filter((rule) => !covers(project.allowedHosts, rule)),
    images: [...new Set(images)].filter((name) => !project.allowedImages.includes(name)),
  };
}

/** A wildcard or a range is covered only by itself. */
function covers(allowed: string[], rule: string): boolean {
  if (/[*/]/.test(rule)) return allowed.includes(rule);
  return ['http', 'https'].every((scheme) => {
    const destination = destinationOf(`${scheme}://${rule}`);
    return destination && allows(allowed, destination);
  });
}

export function together(...parts: Consent[]): Consent {
  const all = (kind: keyof Consent): string[] => [...new Set(parts.flatMap((part) => part[kind]))];
  return { secrets: all('secrets'), hosts: all('hosts'), images: all('images') };
}

/** Such as "the secret NPM_TOKEN". */
export function itemsOf({ secrets, hosts, images }: Consent): string[] {
  return [
    ...secrets.map((name) => `the secret ${name}`),
    ...hosts.map((name) => `the host ${name}`),
    ...images.map((name) => `the image ${name}`),
  ];
}

export function whyConsentIsNeeded(missing: Consent): string {
  return `The repository's own files name ${itemsOf(missing).join(', ')}, which no admin has allowed for this project`;
}

export const WHAT_CONSENT_MEANS =
  'Anyone who can push to the repository can then use these, and so can every agent that works on it.';
