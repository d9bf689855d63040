import { FramescopeError } from '../../base/errors.js';

export function csvProblem(path: string, line: number, message: string): FramescopeError {
  return new FramescopeError('csv-invalid', `${path}, line ${line}: ${message}`);
}
