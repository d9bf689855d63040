export type Task = 'checking' | 'reading' | 'matching';

/** Hears how far a task has come, as a share of 1. */
export type ProgressListener = (task: Task, share: number) => void;

/** The part of a task that one walk through a recording is. */
export interface TaskPart {
  task: Task;
  from: number;
  to: number;
}

export const WHOLE_READING: TaskPart = { task: 'reading', from: 0, to: 1 };

/** Hands out a task's parts one after the other, each as large as its weight is of `total`. */
export function partsOf(task: Task, total: number): (weight: number) => TaskPart {
  let done = 0;
  return (weight) => ({ task, from: done / total, to: (done += weight) / total });
}
