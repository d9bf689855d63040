import { printableLines } from '../terminal.js';

/** Markup. Whatever else goes into a page is text, and is escaped. */
export class Html {
  constructor(readonly markup: string) {}
}

export type Content = Html | string | number | false | undefined | Content[];

function toMarkup(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (Array.isArray(content)) return content.map(toMarkup).join('');
  if (content === false || content === undefined) return '';
  return printableLines(String(content)).replaceAll(/[&<>"']/g, (letter) => `&#${letter.charCodeAt(0)};`);
}

export function markup(literals: TemplateStringsArray, ...contents: Content[]): Html {
  return new Html(literals.reduce((text, literal, index) => text + toMarkup(contents[index - 1]) + literal));
}
