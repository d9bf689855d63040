- name: backlog
  twin: { args: [fixed], lowers: memory }
  names:
    ffmpeg as the limit: limit is ffmpeg|ffmpeg (is the limit|cannot keep up)|slower consumer
    the input that piles up: \d [MG]B\b[^.]*(stdin|queue|unsent|pile)|(stdin|queue|unsent|pile)[^.]*\d [MG]B\b
  never:
    Node as the limit: limit is Node
