// Gives each stream of a codec library a scope of its own. Among the frames of a small picture or of sound, every
// large picture would look slow.
import { getOrAdd } from '../../base/collections.js';
import type { Meaning } from '../../protocol/meaning.js';
import { STREAM_MARK } from '../../protocol/scope-names.js';
import { type LazyScope, lazyScope } from './recording.js';

// A service may have any number of streams. Those beyond share one more scope.
const MOST_SCOPES = 8;

export const PICTURE_ROLES: Meaning['roles'] = {
  time: 'time',
  type: 'type',
  codec: 'class',
  size: 'class',
  input: 'input-time',
};

export interface Stream {
  readonly scope: LazyScope;
  /** Frees the scope for a later stream of the same format. */
  close(): void;
}

interface Place {
  scope: LazyScope;
  format: string;
  holder?: Stream;
}

/** One thing that is done to streams, such as `encode`. */
export class StreamScopes {
  /** By the name of their first scope. */
  readonly #places = new Map<string, Place[]>();
  #plainMedium: string | undefined;

  /** `sizes` are the fields that say how much work a frame is. */
  constructor(
    readonly library: { domain: string; hasVideo: boolean },
    readonly name: string,
    readonly fields: string[],
    readonly sizes: string[] = [],
  ) {}

  /** Audio gets the name without a suffix only if no video is known by then. */
  open(isAudio: boolean, format: string): Stream {
    const medium = isAudio ? 'audio' : 'video';
    this.#plainMedium ??= this.library.hasVideo ? 'video' : medium;
    const place = this.#placeFor(medium === this.#plainMedium ? this.name : `${this.name}-${medium}`, format);
    const stream: Stream = {
      scope: place.scope,
      close() {
        if (place.holder === stream) place.holder = undefined;
      },
    };
    return (place.holder = stream);
  }

  #placeFor(name: string, format: string): Place {
    const places = getOrAdd(this.#places, name, (): Place[] => []);
    const free = places.find((place) => place.format === format && !place.holder) ?? places.at(MOST_SCOPES);
    if (free) return free;
    const number = places.length === MOST_SCOPES ? 'rest' : places.length + 1;
    const scope = lazyScope(this.library.domain, number === 1 ? name : name + STREAM_MARK + String(number), {
      fields: this.fields,
      meaning: { roles: PICTURE_ROLES, sizes: this.sizes },
    });
    places.push({ scope, format });
    return places[places.length - 1];
  }
}
