- name: one-thread-ffmpeg
  args: [ffmpeg, '1']
  twin: { args: [ffmpeg, '0'], lowers: time, follows: true }
  names:
    the one thread: one (busy )?thread
    the setting: -threads

- name: one-thread-node-av
  node: 22
  args: [node-av, '1']
  twin: { args: [node-av, '0'], lowers: time, follows: true }
  names:
    the one thread: one (busy )?thread
    the setting: threadCount
