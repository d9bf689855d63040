- name: photo-credits
  twin: { args: [fixed], lowers: time }
  names:
    the wait for the server: wait\w*[^.]*(127\.0\.0\.1|server|outgoing|request|response|network|http|socket)
    the request or its caller: lookUpAuthor|/authors
  may:
    the server's timer: setTimeout|timer
    the free cores: idle|cores? (is|are|was|were) free
  never:
    a larger pool: larger UV_THREADPOOL_SIZE
    a busy thread: one busy thread
    full cores: cores are (full|busy)
