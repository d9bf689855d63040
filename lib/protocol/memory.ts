// The parts into which resident memory is split. native/memory/parts.h splits it.

export const MEMORY_PARTS = ['heap', 'buffers', 'native', 'allocator', 'other'] as const;
export type MemoryPart = (typeof MEMORY_PARTS)[number];

/** Bytes. A part that cannot be told is absent, and lies in `other`. */
export type MemoryParts = Partial<Record<MemoryPart, number>>;

/** Whether the allocator's books were read, are not glibc's, or could not be copied. */
export const ALLOCATOR_STATES = ['read', 'foreign', 'unreadable'] as const;
