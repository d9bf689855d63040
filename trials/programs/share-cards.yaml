- name: share-cards
  twin: { args: [fixed], lowers: time, follows: true }
  names:
    the one busy thread: one (busy )?thread|single thread|main thread is (busy|full)
    the call or its caller: \brender(Async)?\b|makeCard
  may:
    the package: resvg
    pictures that are never freed, since its loop never turns (300 cards take 1 GB): grows by 3(\.\d+)? MB for each
  never:
    a larger pool: larger UV_THREADPOOL_SIZE
    full cores: cores are (full|busy)
