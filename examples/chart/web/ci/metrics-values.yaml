metrics:
  enabled: true
  prot: 9100
