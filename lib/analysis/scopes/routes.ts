// A request's route is as much of its path as says what the server is asked to do.

const SEGMENT_END = '(?=[/?]|$)';
const WORD = String.raw`/[a-z_][\w,-]*${SEGMENT_END}`;
// Segments such as `/api` and `/v2` come before the word that names the route.
const PREFIX = String.raw`/(?:api|v\d+|_\w*)${SEGMENT_END}`;
const ROUTE = new RegExp(`^[^/?]*((?:${PREFIX})*(?:${WORD})?)(/[^/?])?`, 'i');

/** `/api/thumb/*` for `/api/thumb/17.jpg?w=64`. */
export function routeOf(path: string): string {
  const found = ROUTE.exec(path) as RegExpExecArray;
  return found[2] ? `${found[1]}/*` : found[1] || '/';
}
