- action: 'create a: 4 GPUs, class normal'
  conditions:
    Job a:
      Suspended: 'False JobResumed: Job resumed'
    Workload a:
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue priority'
      Admitted: 'True Admitted: The workload is admitted'
- action: 'create b: 2 GPUs, class low'
  conditions:
    Job b:
      Suspended: 'True JobSuspended: Job suspended'
    Workload b:
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
      QuotaReserved: 'False Pending: couldn''t assign flavors to pod set main: insufficient unused quota for nvidia.com/gpu in flavor a100, 2 more needed'
- action: 'create c: 4 GPUs, no class'
  conditions:
    Job c:
      Suspended: 'True JobSuspended: Job suspended'
    Workload c:
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
      QuotaReserved: 'False Pending: couldn''t assign flavors to pod set main: insufficient unused quota for nvidia.com/gpu in flavor a100, 4 more needed'
- action: 'set spec.priority=500 on c''s Workload: it moves ahead of b'
  conditions:
    Workload c:
      QuotaReserved: 'False Pending: couldn''t assign flavors to pod set main: insufficient unused quota for nvidia.com/gpu in flavor a100, 4 more needed'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
- action: 'set b''s priority-class label to high: Kueue preempts a'
  conditions:
    Job b:
      Suspended: 'False JobResumed: Job resumed'
    Workload b:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue priority'
      Admitted: 'True Admitted: The workload is admitted'
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
    Workload a:
      QuotaReserved: 'False Pending: couldn''t assign flavors to pod set main: insufficient unused quota for nvidia.com/gpu in flavor a100, 2 more needed'
      Evicted: 'True Preempted: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /priority; preemptee path: /priority'
      Admitted: 'False NoReservation: The workload has no reservation'
      Preempted: 'True InClusterQueue: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /priority; preemptee path: /priority'
      Requeued: 'True Preempted: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /priority; preemptee path: /priority'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
    Job a:
      Suspended: 'True JobSuspended: Job suspended'
    Workload c:
      QuotaReserved: 'False Pending: couldn''t assign flavors to pod set main: insufficient unused quota for nvidia.com/gpu in flavor a100, 2 more needed'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
- action: b's pod exits 0
  conditions:
    Job b:
      Suspended: 'False JobResumed: Job resumed'
      SuccessCriteriaMet: 'True CompletionsReached: Reached expected number of succeeded pods'
      Complete: 'True CompletionsReached: Reached expected number of succeeded pods'
    Workload b:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue priority'
      Admitted: 'True Admitted: The workload is admitted'
      Finished: 'True Succeeded: Reached expected number of succeeded pods'
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
    Workload c:
      QuotaReserved: 'False Pending: couldn''t assign flavors to pod set main: insufficient unused quota for nvidia.com/gpu in flavor a100, 4 more needed'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
    Workload a:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue priority'
      Evicted: 'False QuotaReserved: Previously: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /priority; preemptee path: /priority'
      Admitted: 'True Admitted: The workload is admitted'
      Preempted: 'False QuotaReserved: Previously: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /priority; preemptee path: /priority'
      Requeued: 'True Preempted: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /priority; preemptee path: /priority'
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
    Job a:
      Suspended: 'False JobResumed: Job resumed'
