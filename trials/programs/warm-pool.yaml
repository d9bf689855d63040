- name: warm-pool
  healthy: The worker starts once, and is free whenever a task comes.
