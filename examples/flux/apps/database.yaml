apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: charts
spec:
  interval: 1h
  url: https://charts.example.com
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: database
spec:
  interval: 1h
  chart:
    spec:
      chart: database
      version: 9.2.1
      sourceRef: {kind: HelmRepository, name: charts}
