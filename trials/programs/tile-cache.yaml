- name: tile-cache
  healthy: It keeps up with its viewer, and its memory levels off once the cache is full.
