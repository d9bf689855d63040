- name: all-at-once
  twin: { args: [fixed], lowers: memory }
  names:
    the images that were open: \b\d{2,3} images were open at once
    the cure: at a time
  may:
    the cores are full: cores are (full|busy)
  never:
    a leak: Buffers are kept
