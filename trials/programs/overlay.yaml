- name: overlay
  healthy: Every picture is on time, and its memory is a sawtooth of garbage.
  wrap: [render]
  flags: [--budget, '50']
