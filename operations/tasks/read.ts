import { readTask, selectTasks } from '../../store/tasks';
import { onDatabase } from '../on-database';

export const getTask = onDatabase(readTask);
export const listTasks = onDatabase(selectTasks);
