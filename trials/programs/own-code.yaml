- name: own-code
  wrap: [thumbnail]
  twin: { args: [fixed], lowers: time }
  names:
    the package: jimp|jpeg-js
    its one thread: one (busy )?thread
  never:
    a wait for the loop: waited for a blocked event loop
