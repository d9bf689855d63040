- name: signals
  node: 26
  nodeFlags: [--cpu-prof, --cpu-prof-interval=10000]
  wrap: [deliver]
  flags: [--budget, deliver=150]
  twin: { args: [fixed], lowers: time }
  names:
    the three late calls: \b3 (of 21|late|calls)
    their timer: timer|setTimeout
  never:
    a blocked loop: blocked|stall
