- action: 'create huge: 16 GPUs, more than the queue can ever give'
  conditions:
    Job huge:
      Suspended: 'True JobSuspended: Job suspended'
    Workload huge:
      QuotaReserved: 'False Pending: couldn''t assign flavors to pod set main: insufficient quota for nvidia.com/gpu in flavor a100, previously considered podsets requests (0) + current podset request (16) > maximum capacity (4)'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
- action: create lost, naming a queue that does not exist
  conditions:
    Job lost:
      Suspended: 'True JobSuspended: Job suspended'
    Workload lost:
      QuotaReserved: 'False Inadmissible: LocalQueue nope doesn''t exist'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
- action: 'create noclass, naming a priority class that does not exist: no Workload is ever made'
  conditions:
    Job noclass:
      Suspended: 'True JobSuspended: Job suspended'
- action: 'create nowhere: admitted, but its nodeSelector matches no node'
  conditions:
    Job nowhere:
      Suspended: 'False JobResumed: Job resumed'
    Workload nowhere:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue stuck'
      Admitted: 'True Admitted: The workload is admitted'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
- action: set lost's queue-name label to gpu
  conditions:
    Job lost:
      Suspended: 'False JobResumed: Job resumed'
    Workload lost:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue stuck'
      Admitted: 'True Admitted: The workload is admitted'
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
- action: set stopPolicy=HoldAndDrain on the ClusterQueue
  conditions:
    Workload nowhere:
      QuotaReserved: 'False Inadmissible: ClusterQueue stuck is inactive'
      Evicted: 'True ClusterQueueStopped: The ClusterQueue is stopped'
      Admitted: 'False NoReservation: The workload has no reservation'
      Requeued: 'False ClusterQueueStopped: The ClusterQueue is stopped'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
    Job nowhere:
      Suspended: 'True JobSuspended: Job suspended'
    Workload huge:
      QuotaReserved: 'False Inadmissible: ClusterQueue stuck is inactive'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
    Workload lost:
      QuotaReserved: 'False Inadmissible: ClusterQueue stuck is inactive'
      Evicted: 'True ClusterQueueStopped: The ClusterQueue is stopped'
      Admitted: 'False NoReservation: The workload has no reservation'
      Requeued: 'False ClusterQueueStopped: The ClusterQueue is stopped'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
    Job lost:
      Suspended: 'True JobSuspended: Job suspended'
- action: set stopPolicy=None
  conditions:
    Workload nowhere:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue stuck'
      Evicted: 'False QuotaReserved: Previously: The ClusterQueue is stopped'
      Admitted: 'True Admitted: The workload is admitted'
      Requeued: 'True ClusterQueueRestarted: The ClusterQueue was restarted after being stopped'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
    Workload huge:
      QuotaReserved: 'False Pending: couldn''t assign flavors to pod set main: insufficient quota for nvidia.com/gpu in flavor a100, previously considered podsets requests (0) + current podset request (16) > maximum capacity (4)'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
    Workload lost:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue stuck'
      Evicted: 'False QuotaReserved: Previously: The ClusterQueue is stopped'
      Admitted: 'True Admitted: The workload is admitted'
      Requeued: 'True ClusterQueueRestarted: The ClusterQueue was restarted after being stopped'
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
    Job nowhere:
      Suspended: 'False JobResumed: Job resumed'
    Job lost:
      Suspended: 'False JobResumed: Job resumed'
- action: 'create slow with max-exec-time-seconds=4: Kueue deactivates it, and the Job itself only says suspended'
  conditions:
    Job slow:
      Suspended: 'True JobSuspended: Job suspended'
    Workload slow:
      QuotaReserved: 'False Pending: The workload is deactivated due to exceeding the maximum execution time'
      Evicted: 'True DeactivatedDueToMaximumExecutionTimeExceeded: The workload is deactivated due to exceeding the maximum execution time'
      Admitted: 'False NoReservation: The workload has no reservation'
      Requeued: 'False DeactivatedDueToMaximumExecutionTimeExceeded: The workload is deactivated due to exceeding the maximum execution time'
      DeactivationTarget: 'True MaximumExecutionTimeExceeded: exceeding the maximum execution time'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
