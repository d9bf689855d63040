- name: two-reasons
  wrap: [handle]
  twin: { args: [fixed], lowers: time }
  names:
    the worker's function: denoise
    the upload: /far|PUT|127\.0\.0\.1
  never:
    one reason for all six: \b6 (awaited|waited|ran|slept)
