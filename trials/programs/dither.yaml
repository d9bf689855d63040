- name: dither
  twin: { args: [fixed], lowers: time, follows: true }
  names:
    the one thread: one (busy )?thread
    the function: '`dither`'
    the cure: workers
