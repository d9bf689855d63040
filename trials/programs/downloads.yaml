- name: downloads
  twin: { args: [fixed], lowers: time, follows: true }
  names:
    the server: wait\w*[^.]*127\.0\.0\.1
    the function that waits: downloadAll
    the cure: at once
