- name: third-pipe
  twin: { args: [fixed], lowers: time }
  names:
    Node as the limit: limit is Node|Node (is the limit|reads)
    the pipe: (descriptor|pipe|fd) 3|stdio\[3\]
  never:
    ffmpeg as the limit: limit is ffmpeg|ffmpeg is the limit
