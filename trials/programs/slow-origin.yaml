- name: slow-origin
  flags: [--budget, '400']
  twin: { args: [fixed], lowers: slowest request }
  names:
    a slow request's path: /archive/\d*5\.jpg
    its wait for the origin: wait\w*[^.]*(127\.0\.0\.1|origin|outgoing|fetch)
  never:
    that all were on time: no frame was late

- name: quick-origin
  healthy: The proxy answers every request well before the next one comes.
  args: [fixed]
  flags: [--budget, '400']
