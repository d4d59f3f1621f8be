# The rights that Runyard needs, which templates/rbac.yaml combines.
# A test holds them equal to jobs/management/doctor/rights.py, which says what each is for.
namespacedReads:
  - {apiGroups: [""], resources: [events, pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [apps.kubedl.io], resources: [crons], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [list, watch]}
  - {apiGroups: [batch.volcano.sh], resources: [jobs], verbs: [list, watch]}
  - {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [list, watch]}
  - apiGroups: [kubeflow.org]
    resources: &kubeflow [jaxjobs, mpijobs, mxjobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs]
    verbs: [list, watch]
  - {apiGroups: [kueue.x-k8s.io], resources: [localqueues, workloads], verbs: [list, watch]}
  - {apiGroups: [ray.io], resources: [rayclusters, rayjobs], verbs: [list, watch]}
  - {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [list, watch]}
  - {apiGroups: [trainer.kubeflow.org], resources: [trainingruntimes, trainjobs], verbs: [list, watch]}
  - apiGroups: [training.kubedl.io]
    resources: &kubedl [elasticdljobs, marsjobs, mpijobs, pytorchjobs, tfjobs, xdljobs, xgboostjobs]
    verbs: [list, watch]

namespacedActions:
  - {apiGroups: [""], resources: [pods], verbs: [delete]}
  - {apiGroups: [apps.kubedl.io], resources: [crons], verbs: [get, create, patch, update, delete]}
  - {apiGroups: [apps.kubedl.io], resources: [crons/status], verbs: [patch]}
  - {apiGroups: [batch], resources: [cronjobs], verbs: [get, create, patch, update, delete]}
  - {apiGroups: [batch], resources: [jobs], verbs: &control [get, create, patch, delete]}
  - {apiGroups: [batch.volcano.sh], resources: [jobs], verbs: *control}
  - {apiGroups: [bus.volcano.sh], resources: [commands], verbs: [create]}
  - {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: *control}
  - {apiGroups: [kubeflow.org], resources: *kubeflow, verbs: *control}
  - {apiGroups: [kueue.x-k8s.io], resources: [localqueues, workloads], verbs: [get, patch]}
  - {apiGroups: [ray.io], resources: [rayjobs], verbs: *control}
  - {apiGroups: [trainer.kubeflow.org], resources: [trainjobs], verbs: *control}
  - {apiGroups: [training.kubedl.io], resources: *kubedl, verbs: *control}

clusterReads:
  - {apiGroups: [""], resources: [namespaces], resourceNames: [kube-system], verbs: [get]}
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [crons.apps.kubedl.io]
    verbs: [get]
  - apiGroups: [kueue.x-k8s.io]
    resources: [clusterqueues, cohorts, workloadpriorityclasses]
    verbs: [list, watch]
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list, watch]}
  - {apiGroups: [scheduling.volcano.sh], resources: [queues], verbs: [list, watch]}
  - {apiGroups: [trainer.kubeflow.org], resources: [clustertrainingruntimes], verbs: [list, watch]}
  - {apiGroups: [visibility.kueue.x-k8s.io], resources: [clusterqueues/pendingworkloads], verbs: [get]}

clusterActions:
  - {apiGroups: [kueue.x-k8s.io], resources: [clusterqueues], verbs: [get, patch]}
  - {apiGroups: [scheduling.volcano.sh], resources: [queues], verbs: [get]}
