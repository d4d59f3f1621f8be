- action: 'create plain: Master + 2 Workers of 1 GPU, no queue label, restartPolicy ExitCode, cleanPodPolicy All; its image is still being pulled'
  conditions:
    PyTorchJob plain:
      Created: 'True PyTorchJobCreated: PyTorchJob plain is created.'
- action: plain's containers start
  conditions:
    PyTorchJob plain:
      Created: 'True PyTorchJobCreated: PyTorchJob plain is created.'
      Running: 'True PyTorchJobRunning: PyTorchJob plain is running.'
- action: set runPolicy.suspend=true on plain
  conditions:
    PyTorchJob plain:
      Created: 'True PyTorchJobCreated: PyTorchJob plain is created.'
      Running: 'False PyTorchJobSuspended: PyTorchJob plain is suspended.'
      Suspended: 'True PyTorchJobSuspended: PyTorchJob plain is suspended.'
- action: set runPolicy.suspend=false on plain
  conditions:
    PyTorchJob plain:
      Created: 'True PyTorchJobCreated: PyTorchJob plain is created.'
      Suspended: 'False PyTorchJobResumed: PyTorchJob plain is resumed.'
      Running: 'True PyTorchJobRunning: PyTorchJob plain is running.'
- action: 'plain''s worker 1 exits 137, a retryable code: the operator replaces the pod'
  conditions:
    PyTorchJob plain:
      Created: 'True PyTorchJobCreated: PyTorchJob plain is created.'
      Suspended: 'False PyTorchJobResumed: PyTorchJob plain is resumed.'
      Running: 'True PyTorchJobRunning: PyTorchJob plain is running.'
- action: plain's pods exit 0; cleanPodPolicy All removes every pod
  conditions:
    PyTorchJob plain:
      Created: 'True PyTorchJobCreated: PyTorchJob plain is created.'
      Suspended: 'False PyTorchJobResumed: PyTorchJob plain is resumed.'
      Running: 'False PyTorchJobRunning: PyTorchJob plain is running.'
      Succeeded: 'True PyTorchJobSucceeded: PyTorchJob plain is successfully completed.'
- action: 'create oom: no queue label, restartPolicy Never'
  conditions:
    PyTorchJob oom:
      Created: 'True PyTorchJobCreated: PyTorchJob oom is created.'
      Running: 'True PyTorchJobRunning: PyTorchJob oom is running.'
- action: 'oom''s worker 1 is OOMKilled: the job fails and its other pods keep running'
  conditions:
    PyTorchJob oom:
      Created: 'True PyTorchJobCreated: PyTorchJob oom is created.'
      Running: 'False PyTorchJobRunning: PyTorchJob oom is running.'
      Failed: 'True PyTorchJobFailed: PyTorchJob oom is failed because 1 Worker replica(s) failed.'
- action: 'create late: no queue label, activeDeadlineSeconds=5'
  conditions:
    PyTorchJob late:
      Created: 'True PyTorchJobCreated: PyTorchJob late is created.'
      Running: 'True PyTorchJobRunning: PyTorchJob late is running.'
- action: 'late''s deadline passes and nothing happens: the operator sets no timer'
  conditions: {}
- action: 'add an annotation to late: the operator looks at it again and fails it; its pods keep running'
  conditions:
    PyTorchJob late:
      Created: 'True PyTorchJobCreated: PyTorchJob late is created.'
      Running: 'False PyTorchJobRunning: PyTorchJob late is running.'
      Failed: 'True PyTorchJobFailed: Job late has failed because it was active longer than specified deadline'
- action: 'create a: in the queue, class normal, restartPolicy Never'
  conditions:
    PyTorchJob a:
      Created: 'True PyTorchJobCreated: PyTorchJob a is created.'
      Suspended: 'False PyTorchJobResumed: PyTorchJob a is resumed.'
      Running: 'True PyTorchJobRunning: PyTorchJob a is running.'
    Workload a:
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue pytorchjob'
      Admitted: 'True Admitted: The workload is admitted'
- action: 'create b: the same; the queue has room for only one'
  conditions:
    PyTorchJob b:
      Created: 'True PyTorchJobCreated: PyTorchJob b is created.'
      Suspended: 'True PyTorchJobSuspended: PyTorchJob b is suspended.'
    Workload b:
      QuotaReserved: 'False Pending: couldn''t assign flavors to pod set worker: insufficient unused quota for nvidia.com/gpu in flavor a100, 2 more needed'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
- action: set spec.active=false on a's Workload
  conditions:
    Workload a:
      QuotaReserved: 'False Pending: The workload is deactivated'
      Evicted: 'True Deactivated: The workload is deactivated'
      Admitted: 'False NoReservation: The workload has no reservation'
      Requeued: 'False Deactivated: The workload is deactivated'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
    PyTorchJob a:
      Created: 'True PyTorchJobCreated: PyTorchJob a is created.'
      Running: 'False PyTorchJobSuspended: PyTorchJob a is suspended.'
      Suspended: 'True PyTorchJobSuspended: PyTorchJob a is suspended.'
    Workload b:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue pytorchjob'
      Admitted: 'True Admitted: The workload is admitted'
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
    PyTorchJob b:
      Created: 'True PyTorchJobCreated: PyTorchJob b is created.'
      Suspended: 'False PyTorchJobResumed: PyTorchJob b is resumed.'
      Running: 'True PyTorchJobRunning: PyTorchJob b is running.'
- action: set spec.active=true on a's Workload
  conditions:
    Workload a:
      QuotaReserved: 'False Pending: couldn''t assign flavors to pod set worker: insufficient unused quota for nvidia.com/gpu in flavor a100, 2 more needed'
      Evicted: 'True Deactivated: The workload is deactivated'
      Admitted: 'False NoReservation: The workload has no reservation'
      Requeued: 'True Reactivated: The workload was reactivated'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
- action: 'b''s worker 1 is OOMKilled: Kueue gives the quota to a while b''s other pods still run'
  conditions:
    PyTorchJob b:
      Created: 'True PyTorchJobCreated: PyTorchJob b is created.'
      Suspended: 'False PyTorchJobResumed: PyTorchJob b is resumed.'
      Running: 'False PyTorchJobRunning: PyTorchJob b is running.'
      Failed: 'True PyTorchJobFailed: PyTorchJob b is failed because 1 Worker replica(s) failed.'
    Workload b:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue pytorchjob'
      Admitted: 'True Admitted: The workload is admitted'
      Finished: 'True Failed: PyTorchJob b is failed because 1 Worker replica(s) failed.'
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
    Workload a:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue pytorchjob'
      Evicted: 'False QuotaReserved: Previously: The workload is deactivated'
      Admitted: 'True Admitted: The workload is admitted'
      Requeued: 'True Reactivated: The workload was reactivated'
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
    PyTorchJob a:
      Created: 'True PyTorchJobCreated: PyTorchJob a is created.'
      Suspended: 'False PyTorchJobResumed: PyTorchJob a is resumed.'
      Running: 'True PyTorchJobRunning: PyTorchJob a is running.'
- action: 'create urgent, class high: Kueue preempts a'
  conditions:
    PyTorchJob urgent:
      Created: 'True PyTorchJobCreated: PyTorchJob urgent is created.'
      Suspended: 'False PyTorchJobResumed: PyTorchJob urgent is resumed.'
      Running: 'True PyTorchJobRunning: PyTorchJob urgent is running.'
    Workload urgent:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue pytorchjob'
      Admitted: 'True Admitted: The workload is admitted'
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
    Workload a:
      QuotaReserved: 'False Pending: couldn''t assign flavors to pod set worker: insufficient unused quota for nvidia.com/gpu in flavor a100, 2 more needed'
      Evicted: 'True Preempted: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /pytorchjob; preemptee path: /pytorchjob'
      Admitted: 'False NoReservation: The workload has no reservation'
      Preempted: 'True InClusterQueue: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /pytorchjob; preemptee path: /pytorchjob'
      Requeued: 'True Preempted: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /pytorchjob; preemptee path: /pytorchjob'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
    PyTorchJob a:
      Created: 'True PyTorchJobCreated: PyTorchJob a is created.'
      Running: 'False PyTorchJobSuspended: PyTorchJob a is suspended.'
      Suspended: 'True PyTorchJobSuspended: PyTorchJob a is suspended.'
- action: 'delete the running urgent with no propagationPolicy: its pods and Workload go too'
  conditions:
    PyTorchJob urgent: null
    Workload urgent: null
    Workload a:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue pytorchjob'
      Evicted: 'False QuotaReserved: Previously: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /pytorchjob; preemptee path: /pytorchjob'
      Admitted: 'True Admitted: The workload is admitted'
      Preempted: 'False QuotaReserved: Previously: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /pytorchjob; preemptee path: /pytorchjob'
      Requeued: 'True Preempted: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /pytorchjob; preemptee path: /pytorchjob'
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
    PyTorchJob a:
      Created: 'True PyTorchJobCreated: PyTorchJob a is created.'
      Suspended: 'False PyTorchJobResumed: PyTorchJob a is resumed.'
      Running: 'True PyTorchJobRunning: PyTorchJob a is running.'
- action: a's pods exit 0
  conditions:
    PyTorchJob a:
      Created: 'True PyTorchJobCreated: PyTorchJob a is created.'
      Suspended: 'False PyTorchJobResumed: PyTorchJob a is resumed.'
      Running: 'False PyTorchJobRunning: PyTorchJob a is running.'
      Succeeded: 'True PyTorchJobSucceeded: PyTorchJob a is successfully completed.'
    Workload a:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue pytorchjob'
      Evicted: 'False QuotaReserved: Previously: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /pytorchjob; preemptee path: /pytorchjob'
      Admitted: 'True Admitted: The workload is admitted'
      Preempted: 'False QuotaReserved: Previously: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /pytorchjob; preemptee path: /pytorchjob'
      Requeued: 'True Preempted: Preempted to accommodate a workload (UID: <uid>, JobUID: <uid>) due to prioritization in the ClusterQueue; preemptor path: /pytorchjob; preemptee path: /pytorchjob'
      Finished: 'True Succeeded: PyTorchJob a is successfully completed.'
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
- action: 'create c: in the queue, one Worker fewer, restartPolicy ExitCode, cleanPodPolicy All'
  conditions:
    PyTorchJob c:
      Created: 'True PyTorchJobCreated: PyTorchJob c is created.'
      Suspended: 'False PyTorchJobResumed: PyTorchJob c is resumed.'
      Running: 'True PyTorchJobRunning: PyTorchJob c is running.'
    Workload c:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue pytorchjob'
      Admitted: 'True Admitted: The workload is admitted'
      PodsReady: 'True Started: All pods reached readiness and the workload is running'
- action: 'c''s worker exits 143, a retryable code: the operator replaces the pod and c keeps its quota'
  conditions:
    PyTorchJob c:
      Created: 'True PyTorchJobCreated: PyTorchJob c is created.'
      Suspended: 'False PyTorchJobResumed: PyTorchJob c is resumed.'
      Running: 'True PyTorchJobRunning: PyTorchJob c is running.'
    Workload c:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue pytorchjob'
      Admitted: 'True Admitted: The workload is admitted'
      PodsReady: 'True Recovered: All pods reached readiness and the workload is running'
- action: c's pods exit 0; cleanPodPolicy All removes every pod
  conditions:
    PyTorchJob c:
      Created: 'True PyTorchJobCreated: PyTorchJob c is created.'
      Suspended: 'False PyTorchJobResumed: PyTorchJob c is resumed.'
      Running: 'False PyTorchJobRunning: PyTorchJob c is running.'
      Succeeded: 'True PyTorchJobSucceeded: PyTorchJob c is successfully completed.'
    Workload c:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue pytorchjob'
      Admitted: 'True Admitted: The workload is admitted'
      Finished: 'True Succeeded: PyTorchJob c is successfully completed.'
      PodsReady: 'True Recovered: All pods reached readiness and the workload is running'
- action: 'create d: in the queue, one Worker fewer, activeDeadlineSeconds=2, cleanPodPolicy All; its image is still being pulled when the deadline passes'
  conditions:
    PyTorchJob d:
      Created: 'True PyTorchJobCreated: PyTorchJob d is created.'
      Suspended: 'False PyTorchJobResumed: PyTorchJob d is resumed.'
    Workload d:
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue pytorchjob'
      Admitted: 'True Admitted: The workload is admitted'
- action: 'd''s containers start: the operator notices the deadline, fails the job and removes its pods'
  conditions:
    PyTorchJob d:
      Created: 'True PyTorchJobCreated: PyTorchJob d is created.'
      Suspended: 'False PyTorchJobResumed: PyTorchJob d is resumed.'
      Failed: 'True PyTorchJobFailed: Job d has failed because it was active longer than specified deadline'
    Workload d:
      QuotaReserved: 'True QuotaReserved: Quota reserved in ClusterQueue pytorchjob'
      Admitted: 'True Admitted: The workload is admitted'
      Finished: 'True Failed: Job d has failed because it was active longer than specified deadline'
      PodsReady: 'False WaitForStart: Not all pods are ready or succeeded'
- action: 'create gone: no queue label, one Worker fewer'
  conditions:
    PyTorchJob gone:
      Created: 'True PyTorchJobCreated: PyTorchJob gone is created.'
      Running: 'True PyTorchJobRunning: PyTorchJob gone is running.'
- action: delete the running gone with background propagation
  conditions:
    PyTorchJob gone: null
- action: 'create hasty: Master + 1 Worker, no queue label, restartPolicy Never'
  conditions:
    PyTorchJob hasty:
      Created: 'True PyTorchJobCreated: PyTorchJob hasty is created.'
      Running: 'True PyTorchJobRunning: PyTorchJob hasty is running.'
- action: set runPolicy.suspend=true on hasty; its pods are slow to stop
  conditions:
    PyTorchJob hasty:
      Created: 'True PyTorchJobCreated: PyTorchJob hasty is created.'
      Running: 'False PyTorchJobSuspended: PyTorchJob hasty is suspended.'
      Suspended: 'True PyTorchJobSuspended: PyTorchJob hasty is suspended.'
- action: 'set runPolicy.suspend=false on hasty before the old pods are gone: the operator counts them as failed'
  conditions:
    PyTorchJob hasty:
      Created: 'True PyTorchJobCreated: PyTorchJob hasty is created.'
      Running: 'False PyTorchJobSuspended: PyTorchJob hasty is suspended.'
      Suspended: 'False PyTorchJobResumed: PyTorchJob hasty is resumed.'
      Failed: 'True PyTorchJobFailed: PyTorchJob hasty is failed because 1 Master replica(s) failed.'
- action: hasty's old pods stop
  conditions: {}
