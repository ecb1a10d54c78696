import { FORGES } from '../support/forges';
import { forgeContract } from '../support/forges/contract';

describe.each(Object.keys(FORGES))('%s', (kind) => forgeContract(kind));
