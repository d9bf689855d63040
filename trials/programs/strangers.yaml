- name: strangers
  wrap: [download, makeIcon]
  reportFlags: [--journey, 'download,makeIcon']
  twin: { args: [fixed], lowers: slowest request }
  names:
    the slow request: frames? 10\b|/10\b
    its step: download
  never:
    a wait before the next step: before \S*makeIcon
