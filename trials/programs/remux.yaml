- name: remux
  healthy: It only copies packets, and none of them holds the run up.
  node: 22
