{{- $alone := empty .Values.database.existingSecret }}
{{- range $command := $alone | ternary (list "up") (list "web" "mirror") }}
{{- $selector := printf "%s\napp.kubernetes.io/component: %s" (include "runyard.selector" $) $command }}
{{- $name := printf "%s%s" (include "runyard.name" $) ($alone | ternary "" (print "-" $command)) }}
{{- with $ }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "runyard.labels" . | nindent 4 }}
spec:
  {{- if $alone }}
  replicas: 1
  strategy: {type: Recreate}  # The old pod must let go of the database first.
  {{- else }}
  replicas: {{ get .Values.replicas $command | default 2 }}
  {{- end }}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- $selector | nindent 8 }}
      annotations: {{- toYaml .Values.podAnnotations | nindent 8 }}
    spec:
      serviceAccountName: {{ include "runyard.account" . }}
      enableServiceLinks: false  # A Service named runyard-x would set RUNYARD_X_* variables.
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      initContainers:
        # Apart from the server, so that no probe cuts a long migration short.
        - name: migrate
          args: [migrate]
          {{- include "runyard.container" . | nindent 10 }}
      containers:
        - name: runyard
          args: [{{ $command }}, --host, 0.0.0.0, --port, "8000"]
          {{- include "runyard.container" . | nindent 10 }}
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if eq $command "web" }}
          lifecycle:
            preStop:  # Proxies take a moment to stop sending requests.
              exec: {command: [sleep, "5"]}
          {{- end }}
      volumes:
        - name: data
          {{- if $alone }}
          persistentVolumeClaim:
            claimName: {{ .Values.persistence.existingClaim | default $name }}
          {{- else }}
          emptyDir: {}
          {{- end }}
        - {name: tmp, emptyDir: {}}
        {{- with .Values.kubeconfig.existingSecret }}
        - name: kubeconfig
          secret: {secretName: {{ quote . }}}
        {{- end }}
        {{- with .Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
      nodeSelector: {{- toYaml .Values.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml .Values.tolerations | nindent 8 }}
      affinity: {{- toYaml .Values.affinity | nindent 8 }}
      {{- if not $alone }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- $selector | nindent 14 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "runyard.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- $selector | nindent 6 }}
      {{- end }}
{{- end }}
{{- end }}
