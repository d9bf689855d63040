- name: transcode-burst
  node: 22
  args: [burst.mp4, medium]
  twin: { args: [burst.mp4, ultrafast], lowers: time, follows: true }
  names:
    the full cores: cores are (full|busy)|all (the|of its) (CPU|cores)
    the encoder: x264[^.]*(preset|CPU)|(preset|CPU)[^.]*x264
    the noisy stretch: 00:0[78]\S* to 00:(09|10)
  never:
    a larger pool: larger UV_THREADPOOL_SIZE

- name: transcode-even
  healthy: The pictures are alike, and none of them holds the run up.
  node: 22
  args: [even.mp4, veryfast]
  may:
    the cores are full: cores are (full|busy)|all (the|of its) (CPU|cores)
