- name: chart-server
  healthy: It is idle most of the time, and no request waits for another.
