- name: ladder
  healthy: Each rendition takes the same time for every picture.
  node: 22
  may:
    one thread does it all: one (busy )?thread
