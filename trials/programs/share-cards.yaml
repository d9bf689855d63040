- name: share-cards
  twin: { args: [fixed], lowers: time, follows: true }
  names:
    the one busy thread: one (busy )?thread|single thread|main thread is (busy|full)
    the call or its caller: \brender(Async)?\b|makeCard
  may:
    the package: resvg
  never:
    a larger pool: larger UV_THREADPOOL_SIZE
    full cores: cores are (full|busy)
