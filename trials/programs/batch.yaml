- name: batch-in-turn
  args: [in-turn]
  twin: { args: [together], lowers: time, follows: true }
  names:
    one job at a time: one (\w+ )?at a time
    the function that waits: convertAll
  never:
    a larger pool: larger UV_THREADPOOL_SIZE

- name: batch-together
  args: [together]
  twin: { args: [together, libjpeg], lowers: time }
  names:
    the full cores: cores are (full|busy)|all (the|of its) (CPU|cores)
    the setting: mozjpeg
  never:
    a larger pool: larger UV_THREADPOOL_SIZE

- name: batch-small-pool
  args: [together]
  env: { UV_THREADPOOL_SIZE: '1' }
  twin: { env: { UV_THREADPOOL_SIZE: '2' }, lowers: time, follows: true }
  names:
    the queue for the pool: libuv's|pool\b
    the setting: UV_THREADPOOL_SIZE
  never:
    more time lost than the run took: \d\d(\.\d+)? s lost
