// Takes over the terminal, and gives it back as it was.
import { shortened } from '../output/terminal.js';
import { INTERRUPTIONS } from '../tools/launch/interruption.js';

// The second screen, which leaves the shell's own untouched, with a hidden cursor and lines that do not wrap.
const ENTER = '\x1b[?1049h\x1b[?25l\x1b[?7l';
const LEAVE = '\x1b[?7h\x1b[?25h\x1b[?1049l';
const [HOME, CLEAR_LINE, CLEAR_BELOW] = ['\x1b[H', '\x1b[2K', '\x1b[J'];
const [CTRL_C, CTRL_Z] = ['\x03', '\x1a'];

export const hasScreen = (): boolean => process.stdout.isTTY && process.env.TERM !== 'dumb';

export class Screen {
  #layOut: (height: number) => string[] = () => [];
  #isShown = false;

  /** The process ends at `q`, at Ctrl-C and at a signal. */
  constructor() {
    process.on('exit', () => this.leave());
    for (const signal of INTERRUPTIONS) {
      process.once(signal, () => {
        this.leave();
        process.kill(process.pid, signal);
      });
    }
    process.on('SIGCONT', () => this.#enter());
    process.stdout.on('resize', () => this.#draw());
    if (process.stdin.isTTY) process.stdin.on('data', (keys) => this.#press(String(keys))).unref();
    this.#enter();
  }

  #press(keys: string): void {
    if (keys.includes(CTRL_Z)) {
      this.leave();
      // As the terminal would: npx and a shell script around us stop too.
      process.kill(0, 'SIGTSTP');
      this.#enter();
    } else if (/q/i.test(keys) || keys.includes(CTRL_C)) process.exit(0);
  }

  #enter(): void {
    if (this.#isShown) return;
    this.#isShown = true;
    if (process.stdin.isTTY) process.stdin.setRawMode(true);
    process.stdout.write(ENTER);
    this.#draw();
  }

  #draw(): void {
    if (!this.#isShown) return;
    const lines = this.#layOut(process.stdout.rows || Infinity).map((line) =>
      shortened(line, process.stdout.columns || Infinity),
    );
    const rest = lines.length < process.stdout.rows ? `\r\n${CLEAR_BELOW}` : '';
    process.stdout.write(HOME + lines.map((line) => CLEAR_LINE + line).join('\r\n') + rest);
  }

  /** `layOut` is called again whenever the terminal's size changes. */
  show(layOut: (height: number) => string[]): void {
    this.#layOut = layOut;
    this.#draw();
  }

  leave(): void {
    if (!this.#isShown) return;
    this.#isShown = false;
    process.stdout.write(LEAVE);
    if (process.stdin.isTTY) process.stdin.setRawMode(false);
  }
}
