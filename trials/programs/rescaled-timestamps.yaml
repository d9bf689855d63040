- name: rescaled-timestamps
  healthy: Every picture is through in far less than its budget.
  node: 22
  flags: [--budget, transcode=500]
