- name: avif
  twin: { args: [fixed], lowers: time }
  names:
    the three slow images: \b3 (of 30|AVIF)
    their format: AVIF
    its setting: effort
  may:
    one image at a time: one (\w+ )?at a time
  never:
    that they wait: awaited work elsewhere|slept
