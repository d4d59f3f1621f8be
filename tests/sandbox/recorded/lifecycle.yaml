- action: 'create a: 2 pods of 2 GPUs, in a queue of 4 GPUs'
  conditions:
    Job a:
      Suspended: 'False JobResumed: Job resumed'
    Workload a:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue lifecycle'
      Admitted: 'True Admitted: The workload is admitted'
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
- action: 'create b: 2 GPUs'
  conditions:
    Job b:
      Suspended: 'True JobSuspended: Job suspended'
    Workload b:
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
      QuotaReserved: 'False Pending: couldn''t assign flavors to pod set main: insufficient unused quota for nvidia.com/gpu in flavor a100, 2 more needed'
- action: 'set spec.suspend=true on Job a: the API answers 200, the pods are killed, and Kueue starts new ones'
  conditions:
    Job a:
      Suspended: 'False JobResumed: Job resumed'
    Workload a:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue lifecycle'
      Admitted: 'True Admitted: The workload is admitted'
      PodsReady: 'True Recovered: All pods reached readiness and the workload is running'
- action: set spec.active=false on a's Workload
  conditions:
    Workload a:
      QuotaReserved: 'False Pending: The workload is deactivated'
      Evicted: 'True Deactivated: The workload is deactivated'
      Admitted: 'False NoReservation: The workload has no reservation'
      Requeued: 'False Deactivated: The workload is deactivated'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
    Job a:
      Suspended: 'True JobSuspended: Job suspended'
    Workload b:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue lifecycle'
      Admitted: 'True Admitted: The workload is admitted'
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
    Job b:
      Suspended: 'False JobResumed: Job resumed'
- action: set spec.active=true on a's Workload
  conditions:
    Workload a:
      QuotaReserved: 'False Pending: couldn''t assign flavors to pod set main: insufficient unused quota for nvidia.com/gpu in flavor a100, 2 more needed'
      Evicted: 'True Deactivated: The workload is deactivated'
      Admitted: 'False NoReservation: The workload has no reservation'
      Requeued: 'True Reactivated: The workload was reactivated'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
- action: b's pod is OOMKilled
  conditions:
    Job b:
      Suspended: 'False JobResumed: Job resumed'
      FailureTarget: 'True BackoffLimitExceeded: Job has reached the specified backoff limit'
      Failed: 'True BackoffLimitExceeded: Job has reached the specified backoff limit'
    Workload b:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue lifecycle'
      Admitted: 'True Admitted: The workload is admitted'
      Finished: 'True Failed: Job has reached the specified backoff limit'
      PodsReady: 'False WaitForRecovery: At least one pod has failed, waiting for recovery'
    Workload a:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue lifecycle'
      Evicted: 'False QuotaReserved: Previously: The workload is deactivated'
      Admitted: 'True Admitted: The workload is admitted'
      Requeued: 'True Reactivated: The workload was reactivated'
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
    Job a:
      Suspended: 'False JobResumed: Job resumed'
- action: a's pods exit 0
  conditions:
    Job a:
      Suspended: 'False JobResumed: Job resumed'
      SuccessCriteriaMet: 'True CompletionsReached: Reached expected number of succeeded pods'
      Complete: 'True CompletionsReached: Reached expected number of succeeded pods'
    Workload a:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue lifecycle'
      Evicted: 'False QuotaReserved: Previously: The workload is deactivated'
      Admitted: 'True Admitted: The workload is admitted'
      Requeued: 'True Reactivated: The workload was reactivated'
      Finished: 'True Succeeded: Reached expected number of succeeded pods'
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
