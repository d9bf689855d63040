- &inherited
  name: spawned-ffmpeg
  args: [inherit]
  twin: { args: [inherit, fixed], lowers: time, follows: true }
  names:
    the program: ffmpeg
    its filter: nlmeans
  never:
    Node as the limit: limit is Node

- <<: *inherited
  name: spawned-ffmpeg-piped
  args: [pipe]
  twin: { args: [pipe, fixed], lowers: time, follows: true }
