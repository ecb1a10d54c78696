export { ApiError, RuntreeClient } from '../client';
