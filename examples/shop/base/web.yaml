apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: registry.example.com/web:1.0.0
          env:
            - name: DATABASE_URL
              valueFrom:
                configMapKeyRef:
                  name: settings
                  key: DATABASE_URI
