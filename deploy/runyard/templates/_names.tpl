{{/* Short enough to take "-mirror" and still be a DNS label. */}}
{{- define "runyard.name" -}}
{{- contains "runyard" .Release.Name | ternary .Release.Name (printf "%s-runyard" .Release.Name) | trunc 56 | trimSuffix "-" -}}
{{- end }}

{{- define "runyard.account" -}}
{{- .Values.serviceAccount.existing | default (include "runyard.name" .) -}}
{{- end }}

{{- define "runyard.secret" -}}
{{- .Values.existingSecret | default (include "runyard.name" .) -}}
{{- end }}

{{/* The command whose pods serve pages. */}}
{{- define "runyard.front" -}}
{{- empty .Values.database.existingSecret | ternary "up" "web" -}}
{{- end }}

{{- define "runyard.selector" -}}
app.kubernetes.io/name: runyard
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "runyard.labels" -}}
{{ include "runyard.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "runyard.metadata" -}}
name: {{ include "runyard.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "runyard.labels" . | nindent 2 }}
{{- end }}
