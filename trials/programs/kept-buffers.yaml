- name: kept-buffers
  twin: { args: [fixed], lowers: memory }
  names:
    the growth for each image: \b[456](\.\d+)? MB (a|an|for each|per) (frame|image)
    the part: Buffers
    the holder: '`remember`'
  may:
    one image at a time: one (\w+ )?at a time
  never:
    the allocator: MALLOC_
