import { readTask, selectTasks } from '../../store/tasks';
import { passThrough } from '../pass-through';

export const getTask = passThrough(readTask);
export const listTasks = passThrough(selectTasks);
