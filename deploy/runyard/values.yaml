image:
  # Build the Dockerfile, push it where your cluster can pull it, and name it here.
  repository: runyard
  tag: ""  # The chart's appVersion.
  pullPolicy: IfNotPresent
  pullSecrets: []  # Names.

# The namespaces to show and act in. Empty means all. Each must exist.
namespaces: []
# Shows everything, and has no right to change anything in the cluster.
readOnly: false

rbac:
  create: true
  # With `namespaces`: also read what has no namespace, such as ClusterQueues and PriorityClasses.
  # If false, which needs `readOnly`, the chart creates nothing cluster-wide.
  clusterReads: true
serviceAccount:
  existing: ""  # The name of one to use in place of the chart's.
  annotations: {}

# The address that people open, such as https://example.org/runyard. The Ingress follows it.
publicUrl: ""
keepDays: 0  # How long to keep a job that has left the cluster. 0 is for ever.
logFormat: json  # Or text.

# A Secret with the keys secret-key (50 characters or more), admin-password and metrics-token.
# If empty, the chart generates them once. Tools that only render the chart, such as Argo CD, need it set.
existingSecret: ""

# Without `database` and `redis`, one pod keeps SQLite on this volume. It must not be NFS.
persistence:
  size: 10Gi
  storageClass: ""
  existingClaim: ""

# Secrets that hold a postgres:// and a redis:// URL. Set both or neither.
database:
  existingSecret: ""
  key: url
redis:
  existingSecret: ""
  key: url
# Only with `database`, and then 2 of each by default. One mirror acts; the others stand by.
replicas: {}
  # web: 2
  # mirror: 2

# To show other clusters than this one: a Secret that holds a kubeconfig, and which of its contexts to use.
kubeconfig:
  existingSecret: ""
  key: kubeconfig
  contexts: []

oidc:
  issuer: ""
  clientId: ""
  existingSecret: ""  # Holds the client secret.
  key: client-secret

service:
  type: ClusterIP
  port: 80
  annotations: {}
ingress:
  enabled: false
  className: ""
  tlsSecret: ""  # Empty if the controller, or something before it, has the certificate.
  annotations: {}

resources:
  requests: {cpu: 250m, memory: 512Mi}
  limits: {memory: 2Gi}
podSecurityContext:
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
extraEnv: []  # As in a container's `env`.
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
