- name: audio-first
  healthy: Each stream takes the same time for every frame.
  node: 22
