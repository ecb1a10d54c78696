import { readProject, selectProjects } from '../../store/projects';
import { passThrough } from '../pass-through';

export const getProject = passThrough(readProject);
export const listProjects = passThrough(selectProjects);
