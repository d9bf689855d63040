- name: key-frames
  healthy: Key frames cost most in every clip, and the small packets after them are not to blame.
  node: 22
