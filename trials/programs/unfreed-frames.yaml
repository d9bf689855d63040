- name: unfreed-frames
  node: 22
  twin: { args: [fixed], lowers: memory }
  names:
    the growth for each frame: \b(2\.[5-9]\d*|3(\.[0-7]\d*)?) MB (a|for each|per) frame
    the part: native
    the frames that are not freed: (never|not) freed|alive|free\(\)
  never:
    the allocator: MALLOC_
