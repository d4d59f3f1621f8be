{{- define "runyard.fromSecret" -}}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef: {name: {{ index . 1 | quote }}, key: {{ index . 2 | quote }}}
{{- end }}

{{- define "runyard.env" -}}
{{- $secret := include "runyard.secret" . }}
{{- with .Values -}}
- {name: RUNYARD_DATA_DIR, value: /data}
- {name: RUNYARD_NAMESPACES, value: {{ join "," .namespaces | quote }}}
- {name: RUNYARD_READ_ONLY, value: {{ quote .readOnly }}}
- {name: RUNYARD_PUBLIC_URL, value: {{ quote .publicUrl }}}
- {name: RUNYARD_KEEP_DAYS, value: {{ int .keepDays | quote }}}
- {name: RUNYARD_LOG_FORMAT, value: {{ .logFormat }}}
{{ include "runyard.fromSecret" (list "RUNYARD_SECRET_KEY" $secret "secret-key") }}
{{ include "runyard.fromSecret" (list "RUNYARD_ADMIN_PASSWORD" $secret "admin-password") }}
{{ include "runyard.fromSecret" (list "RUNYARD_METRICS_TOKEN" $secret "metrics-token") }}
{{- if .database.existingSecret }}
{{ include "runyard.fromSecret" (list "RUNYARD_DATABASE_URL" .database.existingSecret .database.key) }}
{{ include "runyard.fromSecret" (list "RUNYARD_REDIS_URL" .redis.existingSecret .redis.key) }}
{{- end }}
{{- if .kubeconfig.existingSecret }}
- {name: KUBECONFIG, value: {{ printf "/etc/runyard/%s" .kubeconfig.key | quote }}}
- {name: RUNYARD_CONTEXTS, value: {{ join "," .kubeconfig.contexts | quote }}}
{{- end }}
{{- if .oidc.issuer }}
- {name: RUNYARD_OIDC_ISSUER, value: {{ quote .oidc.issuer }}}
- {name: RUNYARD_OIDC_CLIENT_ID, value: {{ quote .oidc.clientId }}}
{{ include "runyard.fromSecret" (list "RUNYARD_OIDC_CLIENT_SECRET" .oidc.existingSecret .oidc.key) }}
{{- end }}
{{- end }}
{{- end }}

{{/* What the migration and the server have in common. */}}
{{- define "runyard.container" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
env:
  {{- include "runyard.env" . | nindent 2 }}
  {{- with .Values.extraEnv }}{{ toYaml . | nindent 2 }}{{ end }}
resources: {{- toYaml .Values.resources | nindent 2 }}
securityContext:
  runAsNonRoot: true
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
  seccompProfile: {type: RuntimeDefault}
terminationMessagePolicy: FallbackToLogsOnError
volumeMounts:
  - {name: data, mountPath: /data}
  - {name: tmp, mountPath: /tmp}
  {{- if .Values.kubeconfig.existingSecret }}
  - {name: kubeconfig, mountPath: /etc/runyard, readOnly: true}
  {{- end }}
  {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}
