resources:
  - web.yaml
  - deployer.yaml
configMapGenerator:
  - name: settings
    literals:
      - DATABASE_URL=postgres://db.example.com/shop
