// Only DKIM proves a sender here. SPF needs the connection that the mail came on, and any header that reports it can be forged.
import { Resolver } from 'node:dns/promises';
import { domainToASCII } from 'node:url';
import type { DKIMResult, DNSResolver } from 'mailauth';
import { domainOf } from '../../domain/trigger/email';

/** What the library gives, beyond its own types. */
interface Signature extends DKIMResult {
  algo?: string;
  canonBodyLengthLimited?: boolean;
  signingHeaders?: { keys: string; headers: string[] };
}

/** DNS did not answer, so the signature must be checked again later. */
export class DnsOutage extends Error {}

export function txtResolver(servers?: string[]): DNSResolver {
  const resolver = new Resolver({ timeout: 2000, tries: 2 });
  if (servers) resolver.setServers(servers);
  return (name) => resolver.resolveTxt(name);
}

/** The header lines that the domain of `from` has signed, along with the whole body, or why there are none. */
export async function signedHeaders(
  source: Buffer,
  from: string,
  needed: string[],
  resolver: DNSResolver,
): Promise<string[] | { unproven: string }> {
  const { dkimVerify } = await import('mailauth/lib/dkim/verify.js');
  const domain = domainToASCII(domainOf(from));
  // Another domain's signature proves nothing, and its name server could keep us waiting.
  const suffix = `.${domain.split('.').slice(-2).join('.')}`;
  const { results, headerFrom } = await dkimVerify(source, {
    resolver: (name, type) =>
      name.toLowerCase().endsWith(suffix) ? resolveKey(resolver, name, type) : Promise.resolve([]),
  });

  // The library aligns with the sender that it has read itself, and two parsers can be made to disagree.
  if (headerFrom.length !== 1 || comparable(headerFrom.join()) !== comparable(from)) {
    return { unproven: 'It does not name exactly one sender.' };
  }

  const aligned: Signature[] = results.filter(({ status }) => status.aligned);
  const faults = await Promise.all(aligned.map((each) => faultOf(each, domain, needed, resolver)));
  const good = aligned[faults.indexOf(undefined)];
  if (good?.signingHeaders) return good.signingHeaders.headers;

  const outage = faults.find((fault) => fault instanceof DnsOutage);
  if (outage) throw outage;
  return {
    unproven: faults[0]
      ? `Its DKIM signature ${String(faults[0])}.`
      : `It has no DKIM signature from ${domain}.`,
  };
}

async function faultOf(
  { status, algo, canonBodyLengthLimited, signingHeaders, signingDomain }: Signature,
  domain: string,
  needed: string[],
  resolver: DNSResolver,
): Promise<string | DnsOutage | undefined> {
  const outage = new DnsOutage(`DNS does not answer for ${signingDomain}`);
  if (status.result === 'temperror') return outage;
  if (status.result !== 'pass') return `is not valid (${status.comment ?? 'weak key'})`;
  if (algo?.toLowerCase().endsWith('sha1')) return 'uses SHA-1';
  if (canonBodyLengthLimited) return 'has an l= tag, which lets anyone add to the body';

  const signed = signingHeaders?.keys.toLowerCase().split(': ') ?? [];
  const unsigned = needed.find((name) => !signed.includes(name));
  if (unsigned) return `does not cover the ${unsigned} header`;
  if (signingDomain.toLowerCase() === domain) return undefined;

  const { dmarc } = await import('mailauth/lib/dmarc/index.js');
  const policy = await dmarc({ headerFrom: domain, resolver });
  if (policy && policy.status.result === 'temperror') return outage;
  const isStrict = policy && /\badkim\s*=\s*s/i.test(policy.rr ?? '');
  return isStrict
    ? `is from ${signingDomain}, and the sender's DMARC policy asks for its own domain`
    : undefined;
}

function comparable(address: string): string {
  return address.toLowerCase().replace(/[^@]*$/, domainToASCII(domainOf(address)));
}

/** A selector that cannot be a name is the message's fault, and waiting will not mend it. */
function resolveKey(resolver: DNSResolver, name: string, type: string): ReturnType<DNSResolver> {
  return /^([\w-]{1,63}\.)+[\w-]{1,63}$/.test(name) && name.length <= 253
    ? resolver(name, type)
    : Promise.resolve([]);
}
