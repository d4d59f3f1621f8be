apiVersion: v1
kind: Service
metadata:
  {{- include "runyard.metadata" . | nindent 2 }}
  annotations: {{- toYaml .Values.service.annotations | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "runyard.selector" . | nindent 4 }}
    app.kubernetes.io/component: {{ include "runyard.front" . }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http}
