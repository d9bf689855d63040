/** A program that we ran has failed or was interrupted. The command line says the message, and ends with its status. */
export class ProgramFailure extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}
