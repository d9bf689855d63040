- name: live-preview
  healthy: Both ffmpeg and Node wait for the clock.
  never:
    that one holds the other up: limit is (ffmpeg|Node)
