- name: webp
  twin: { args: [fixed], lowers: large thumbnails }
  names:
    the twenty slow images: \b20 (of 100|WebP)
    their format: WebP
  may:
    one image at a time: one (\w+ )?at a time
  never:
    larger inputs: simply bigger|smaller inputs
