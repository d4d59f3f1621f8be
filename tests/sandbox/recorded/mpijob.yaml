- action: 'create a: Launcher + 2 Workers of 2 GPUs, class normal, cleanPodPolicy Running, in a queue of 4 GPUs; its image is still being pulled'
  conditions:
    MPIJob a:
      Created: 'True MPIJobCreated: MPIJob mpijob/a is created.'
    Workload a:
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue mpijob'
      Admitted: 'True Admitted: The workload is admitted'
- action: a's containers start
  conditions:
    MPIJob a:
      Created: 'True MPIJobCreated: MPIJob mpijob/a is created.'
      Running: 'True MPIJobRunning: MPIJob mpijob/a is running.'
    Workload a:
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue mpijob'
      Admitted: 'True Admitted: The workload is admitted'
- action: 'create b: the same size and class, launcher restartPolicy Never, backoffLimit 1'
  conditions:
    MPIJob b:
      Created: 'True MPIJobCreated: MPIJob mpijob/b is created.'
      Suspended: 'True MPIJobSuspended: MPIJob suspended'
      Running: 'False MPIJobSuspended: MPIJob mpijob/b is suspended.'
    Workload b:
      QuotaReserved: 'False Pending: couldn''t assign flavors to pod set worker: insufficient unused quota for nvidia.com/gpu in flavor a100, 4 more needed'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
- action: set spec.active=false on a's Workload
  conditions:
    Workload a:
      QuotaReserved: 'False Pending: The workload is deactivated'
      Evicted: 'True Deactivated: The workload is deactivated'
      Admitted: 'False NoReservation: The workload has no reservation'
      Requeued: 'False Deactivated: The workload is deactivated'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
    MPIJob a:
      Created: 'True MPIJobCreated: MPIJob mpijob/a is created.'
      Suspended: 'True MPIJobSuspended: MPIJob suspended'
      Running: 'False MPIJobSuspended: MPIJob mpijob/a is suspended.'
    Workload b:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue mpijob'
      Admitted: 'True Admitted: The workload is admitted'
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
    MPIJob b:
      Created: 'True MPIJobCreated: MPIJob mpijob/b is created.'
      Suspended: 'False MPIJobResumed: MPIJob resumed'
      Running: 'True MPIJobRunning: MPIJob mpijob/b is running.'
- action: set spec.active=true on a's Workload
  conditions:
    Workload a:
      QuotaReserved: 'False Pending: couldn''t assign flavors to pod set worker: insufficient unused quota for nvidia.com/gpu in flavor a100, 4 more needed'
      Evicted: 'True Deactivated: The workload is deactivated'
      Admitted: 'False NoReservation: The workload has no reservation'
      Requeued: 'True Reactivated: The workload was reactivated'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
- action: 'set a''s priority-class label to high: Kueue preempts b'
  conditions:
    MPIJob a:
      Created: 'True MPIJobCreated: MPIJob mpijob/a is created.'
      Suspended: 'False MPIJobResumed: MPIJob resumed'
      Running: 'True MPIJobRunning: MPIJob mpijob/a is running.'
    Workload a:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue mpijob'
      Evicted: 'False QuotaReserved: Previously: The workload is deactivated'
      Admitted: 'True Admitted: The workload is admitted'
      Requeued: 'True Reactivated: The workload was reactivated'
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
    Workload b:
      QuotaReserved: 'False Pending: couldn''t assign flavors to pod set worker: insufficient unused quota for nvidia.com/gpu in flavor a100, 4 more needed'
      Evicted: 'True Preempted: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /mpijob; preemptee path: /mpijob'
      Admitted: 'False NoReservation: The workload has no reservation'
      Preempted: 'True InClusterQueue: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /mpijob; preemptee path: /mpijob'
      Requeued: 'True Preempted: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /mpijob; preemptee path: /mpijob'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
    MPIJob b:
      Created: 'True MPIJobCreated: MPIJob mpijob/b is created.'
      Suspended: 'True MPIJobSuspended: MPIJob suspended'
      Running: 'False MPIJobSuspended: MPIJob mpijob/b is suspended.'
- action: a's launcher exits 0; cleanPodPolicy Running removes its workers
  conditions:
    MPIJob a:
      Created: 'True MPIJobCreated: MPIJob mpijob/a is created.'
      Suspended: 'False MPIJobResumed: MPIJob resumed'
      Running: 'False MPIJobRunning: MPIJob mpijob/a is running.'
      Succeeded: 'True MPIJobSucceeded: MPIJob mpijob/a successfully completed.'
    Workload a:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue mpijob'
      Evicted: 'False QuotaReserved: Previously: The workload is deactivated'
      Admitted: 'True Admitted: The workload is admitted'
      Requeued: 'True Reactivated: The workload was reactivated'
      Finished: 'True Succeeded: MPIJob mpijob/a successfully completed.'
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
    Workload b:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue mpijob'
      Evicted: 'False QuotaReserved: Previously: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /mpijob; preemptee path: /mpijob'
      Admitted: 'True Admitted: The workload is admitted'
      Preempted: 'False QuotaReserved: Previously: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /mpijob; preemptee path: /mpijob'
      Requeued: 'True Preempted: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /mpijob; preemptee path: /mpijob'
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
    MPIJob b:
      Created: 'True MPIJobCreated: MPIJob mpijob/b is created.'
      Suspended: 'False MPIJobResumed: MPIJob resumed'
      Running: 'True MPIJobRunning: MPIJob mpijob/b is running.'
- action: 'b''s launcher exits 1: the launcher Job retries after its back-off'
  conditions:
    MPIJob b:
      Created: 'True MPIJobCreated: MPIJob mpijob/b is created.'
      Suspended: 'False MPIJobResumed: MPIJob resumed'
      Running: 'True MPIJobRunning: MPIJob mpijob/b is running.'
- action: 'b''s second launcher exits 1: the job fails and its workers keep running'
  conditions:
    MPIJob b:
      Created: 'True MPIJobCreated: MPIJob mpijob/b is created.'
      Suspended: 'False MPIJobResumed: MPIJob resumed'
      Running: 'False MPIJobRunning: MPIJob mpijob/b is running.'
      Failed: 'True BackoffLimitExceeded/: Job has reached the specified backoff limit: '
    Workload b:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue mpijob'
      Evicted: 'False QuotaReserved: Previously: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /mpijob; preemptee path: /mpijob'
      Admitted: 'True Admitted: The workload is admitted'
      Preempted: 'False QuotaReserved: Previously: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /mpijob; preemptee path: /mpijob'
      Requeued: 'True Preempted: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /mpijob; preemptee path: /mpijob'
      Finished: 'True Failed: Job has reached the specified backoff limit: '
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
