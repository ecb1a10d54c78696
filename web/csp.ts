// Fits the libraries to the content security policy. It must load before any schema does.
import { setNonce } from 'get-nonce';
import { z } from 'zod';

export const NONCE = document.querySelector<HTMLMetaElement>('meta[property=csp-nonce]')?.nonce ?? '';

setNonce(NONCE);
z.config({ jitless: true });
