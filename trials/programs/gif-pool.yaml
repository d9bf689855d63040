- name: gif-pool
  twin: { args: [fixed], lowers: time, follows: true }
  names:
    the one worker that all tasks wait for: (one|single|only|\b1) (busy )?(worker|thread)|(queue|wait)\w*[^.]*(worker|pool)
    the size of the pool: maxThreads|(more|second|another) (worker|thread)|(larger|bigger) (worker )?pool|pool[^.]*too small
  may:
    the work: gifenc|toGif|quantize
  never:
    a larger pool in libuv: larger UV_THREADPOOL_SIZE
    full cores: cores are (full|busy)
