import type { ComponentType } from 'react';

/** The tabs of an organisation's page, in their order. */
export const organisationPages: { path: string; Component: ComponentType }[] = [];
