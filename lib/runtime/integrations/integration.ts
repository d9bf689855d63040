/** An addon that we know. */
export interface Integration {
  library: string;
  /** Matches the name of its binary. */
  file: RegExp;
  /** The functions that it must export, such as `Decoder.prototype.decode`. */
  needs: string[];
  instrument(exports: object): void;
  /** The domain of its scopes. */
  domain: string;
  /** The scopes through which a frame goes with one timestamp, if there are such. */
  journey?: { name: string; steps: string[] };
}
