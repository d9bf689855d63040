- name: zip-download
  twin: { args: [fixed], lowers: time }
  names:
    the compression: zlib|deflate|compress
    one job at a time: one (\w+ ){0,2}at a time|one (busy )?thread|one after (the other|another)
    the setting or its function: \blevel\b|\bstore\b|packAlbum
  may:
    the package: archiver|crc32-stream|compress-commons
  never:
    a larger pool: larger UV_THREADPOOL_SIZE
    full cores: cores are (full|busy)
