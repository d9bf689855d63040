- name: kept-objects
  twin: { args: [fixed], lowers: memory }
  names:
    the growth for each image: \b(1(\.[0-4])? MB|9\d\d kB) for each image
    the part: JavaScript objects
    the holder: '`findSpots`'
  may:
    one image at a time: one (\w+ )?at a time
    the collector: garbage collector
