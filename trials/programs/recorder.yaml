- name: recorder
  healthy: Both Node and ffmpeg wait for the camera.
  never:
    that ffmpeg holds Node up: limit is ffmpeg
