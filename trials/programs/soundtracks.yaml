- name: soundtracks
  twin: { args: [fixed], lowers: time, follows: true }
  names:
    one child at a time: one (\w+ ){0,2}at a time|one after (the other|another)|in turn|never overlap
    the function that starts them: exportAll|exportSound
  may:
    the program: ffmpeg
  never:
    a larger pool: larger UV_THREADPOOL_SIZE
    Node as the limit: limit is Node
    full cores: cores are (full|busy)
