// A request's route is as much of its path as says what the server is asked to do.

const WORD = /^[a-z_][\w,-]*$/i;
// These only lead up to the word that does.
const PREFIX = /^(api|v\d+|_\w*)$/i;

/** `/api/thumb/*` for `/api/thumb/17.jpg?w=64`. */
export function routeOf(path: string): string {
  const segments = path.split('?', 1)[0].split('/').slice(1);
  let kept = 0;
  while (WORD.test(segments[kept] ?? '') && (kept === 0 || PREFIX.test(segments[kept - 1]))) kept++;
  return `/${[...segments.slice(0, kept), ...(segments[kept] ? ['*'] : [])].join('/')}`;
}
