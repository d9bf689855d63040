- name: workers-respawn
  twin: { args: [fixed], lowers: time }
  names:
    the workers that start: \b12 workers|start\w* (a |its |new |of )*workers?
    their modules: load\w* (\w+ )?modules
  never:
    a function that the program lacks: denoise
