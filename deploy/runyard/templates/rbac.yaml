{{- /* Takes the root, a namespace or "" for the whole cluster, and the rules. */}}
{{- define "runyard.role" }}
{{- $root := index . 0 }}
{{- $namespace := index . 1 }}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" }}
{{- /* Releases of one name in two namespaces must not share a role. */}}
{{- $name := printf "%s:%s" $root.Release.Namespace (include "runyard.name" $root) }}
{{- $metadata := dict "name" $name "labels" (include "runyard.labels" $root | fromYaml) }}
{{- if $namespace }}{{ $_ := set $metadata "namespace" $namespace }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- index . 2 | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ quote $name }}}
subjects:
  - kind: ServiceAccount
    name: {{ include "runyard.account" $root }}
    namespace: {{ $root.Release.Namespace | quote }}
{{- end }}

{{- if .Values.rbac.create }}
{{- $rules := .Files.Get "rules.yaml" | fromYaml }}
{{- $namespaced := concat $rules.namespacedReads (.Values.readOnly | ternary list $rules.namespacedActions) }}
{{- range .Values.namespaces }}
  {{- include "runyard.role" (list $ . $namespaced) }}
{{- end }}
{{- if not .Values.namespaces }}
  {{- $cluster := concat $rules.clusterReads (.Values.readOnly | ternary list $rules.clusterActions) }}
  {{- include "runyard.role" (list . "" (concat $namespaced $cluster)) }}
{{- else if .Values.rbac.clusterReads }}
  {{- include "runyard.role" (list . "" $rules.clusterReads) }}
{{- end }}
{{- end }}
