- name: audio-gap
  healthy: Every packet leaves the encoder within two ticks.
  flags: [--budget, '100']
