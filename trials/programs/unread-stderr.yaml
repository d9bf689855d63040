- name: unread-stderr
  twin: { args: [fixed], lowers: time }
  names:
    the stream: stderr
    that nobody reads it: never read|nobody reads|not read|unread
  never:
    that ffmpeg is busy: it ran or had input waiting|100% busy
