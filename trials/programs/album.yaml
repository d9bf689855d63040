- name: album
  healthy: Both cores work, and each photo costs what its size calls for.
  may:
    the cores are full: cores are (full|busy)|all (the|of its) (CPU|cores)
