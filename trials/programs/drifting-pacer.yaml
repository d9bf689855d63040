- name: drifting-pacer
  wrap: [sendPacket]
  flags: [--every, '20']
  twin: { args: [fixed], lowers: behind at the end }
  names:
    the drift: drift|further behind
    the true period: \b2[0-4](\.\d+)? ms
