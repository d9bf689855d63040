- name: voice-sender
  healthy: Every packet leaves on its tick.
  wrap: [sendPacket]
  flags: [--budget, '20']
