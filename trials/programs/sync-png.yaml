- name: sync-png
  twin: { args: [fixed], lowers: time, follows: true }
  names:
    the one busy thread: one (busy )?thread
    the call: toBuffer
    its caller: '`saveFrame`'
