- name: missed-ticks
  wrap: [sendPacket]
  flags: [--budget, '20']
  twin: { args: [fixed], lowers: missed ticks }
  names:
    the missed ticks: missed
    the function that held the loop: saveState
