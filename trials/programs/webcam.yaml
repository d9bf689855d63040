- name: webcam
  healthy: The encoder keeps up with the camera.
