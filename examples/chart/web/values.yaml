image: registry.example.com/web:1.4.0
metrics:
  enabled: false
  port: 9090
