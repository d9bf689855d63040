- name: allocator
  twin: { env: { MALLOC_MMAP_THRESHOLD_: '131072', MALLOC_ARENA_MAX: '1' }, lowers: resident at the end }
  names:
    the allocator: allocator
    a setting of malloc: MALLOC_|jemalloc
  may:
    the cores are full: cores are (full|busy)|all (the|of its) (CPU|cores)
  never:
    a leak: (is|has) a leak|never freed
    a larger pool: larger UV_THREADPOOL_SIZE
