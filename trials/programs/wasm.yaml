- name: wasm
  twin: { args: [fixed], lowers: time }
  names:
    the package with most of the CPU: '@jsquash/resize'
    its one thread: one (busy )?thread
  never:
    a function that the program lacks: denoise
