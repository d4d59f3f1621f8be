{{- /* Combinations that would lose data, expose passwords, or not do what they seem to. */}}
{{- with .Values }}
{{- $https := hasPrefix "https://" .publicUrl }}
{{- if ne (empty .database.existingSecret) (empty .redis.existingSecret) }}
  {{- fail "Set both database.existingSecret and redis.existingSecret, or neither: several processes need both." }}
{{- end }}
{{- if and .replicas (not .database.existingSecret) }}
  {{- fail "replicas needs database and redis: only one process can use SQLite." }}
{{- end }}
{{- if and .database.existingSecret .persistence.existingClaim }}
  {{- fail "persistence.existingClaim is not used with database. Move its data first, then unset it." }}
{{- end }}
{{- if and (or .ingress.enabled (ne .service.type "ClusterIP")) (not $https) }}
  {{- fail "An Ingress, NodePort or LoadBalancer needs an https:// publicUrl, or passwords would travel in the clear." }}
{{- end }}
{{- if and (or .oidc.issuer .oidc.clientId .oidc.existingSecret) (not (and .oidc.issuer .oidc.clientId .oidc.existingSecret $https)) }}
  {{- fail "OIDC needs oidc.issuer, oidc.clientId, oidc.existingSecret and an https:// publicUrl." }}
{{- end }}
{{- if not (or .rbac.clusterReads (and .namespaces .readOnly)) }}
  {{- fail "rbac.clusterReads=false needs namespaces and readOnly: a new job is checked against the cluster's priority classes." }}
{{- end }}
{{- if and .kubeconfig.contexts (not .kubeconfig.existingSecret) }}
  {{- fail "kubeconfig.contexts needs kubeconfig.existingSecret." }}
{{- end }}
{{- $reserved := list "RUNYARD_DATABASE_URL" "RUNYARD_REDIS_URL" }}
{{- range include "runyard.env" $ | fromYamlArray }}
  {{- $reserved = append $reserved .name }}
{{- end }}
{{- range .extraEnv }}
  {{- if has (trimSuffix "_FILE" .name) $reserved }}
    {{- fail (printf "extraEnv may not set %s: the chart has a value for it." .name) }}
  {{- end }}
{{- end }}
{{- end }}
