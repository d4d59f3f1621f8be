{{- if not .Values.existingSecret }}
{{- $before := (lookup "v1" "Secret" .Release.Namespace (include "runyard.name" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "runyard.metadata" . | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep  # It belongs with the database, which outlives the release.
data:
  {{- range $key, $length := dict "secret-key" 64 "admin-password" 24 "metrics-token" 40 }}
  {{ $key }}: {{ get $before $key | default (randAlphaNum $length | b64enc) | quote }}
  {{- end }}
{{- end }}
