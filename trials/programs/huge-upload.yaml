- name: huge-upload
  twin: { args: [fixed], lowers: memory }
  names:
    the input: Memory[^.]*panorama
    the cure: limit on the size|limitInputPixels
  may:
    its time: panorama
    one image at a time: one (\w+ )?at a time
