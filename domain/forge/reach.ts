import { isPlainlyPrivate } from '../channel/reach';
import { isLoopback } from '../project/repo-url';
import { recognisedForge } from './location';

/** Why a forge's webhooks cannot arrive, as far as the two addresses tell. A forge that you host may be in Runtree's network. */
export function whyUnreachable(publicUrl: string, forgeUrl: string): string | undefined {
  const [own, forge] = [new URL(publicUrl).hostname, new URL(forgeUrl).hostname];
  const isInternal = isPlainlyPrivate(own.replace(/^\[|]$/g, '')) || /^[\w-]+$|\.(local|internal)$/.test(own);
  const isHosted = recognisedForge(`https://${forge.replace(/^api\./, '')}/`) !== undefined;
  return (isLoopback(own) && !isLoopback(forge)) || (isInternal && isHosted)
    ? `${forge} cannot reach Runtree at ${publicUrl}. Set RUNTREE_PUBLIC_URL to an address that it can.`
    : undefined;
}
