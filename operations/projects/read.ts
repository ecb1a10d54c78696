import { readProject, selectProjects } from '../../store/projects';
import { onDatabase } from '../on-database';

export const getProject = onDatabase(readProject);
export const listProjects = onDatabase(selectProjects);
