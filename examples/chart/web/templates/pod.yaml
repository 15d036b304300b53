apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}
spec:
  containers:
    - name: web
      image: {{ .Values.image }}
      {{- if .Values.metrics.enabled }}
      env:
        - name: METRICS_PORT
          value: {{ .Values.metrics.port }}
      {{- end }}
