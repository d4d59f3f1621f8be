- action: 'create plain: 1 PS + 2 Workers of 1 GPU, no queue label, restartPolicy ExitCode, cleanPodPolicy All; its image is still being pulled'
  conditions:
    TFJob plain:
      Created: 'True TFJobCreated: TFJob plain is created.'
- action: plain's containers start
  conditions:
    TFJob plain:
      Created: 'True TFJobCreated: TFJob plain is created.'
      Running: 'True TFJobRunning: TFJob tfjob/plain is running.'
- action: set runPolicy.suspend=true on plain
  conditions:
    TFJob plain:
      Created: 'True TFJobCreated: TFJob plain is created.'
      Running: 'False TFJobSuspended: TFJob plain is suspended.'
      Suspended: 'True TFJobSuspended: TFJob plain is suspended.'
- action: set runPolicy.suspend=false on plain
  conditions:
    TFJob plain:
      Created: 'True TFJobCreated: TFJob plain is created.'
      Suspended: 'False TFJobResumed: TFJob plain is resumed.'
      Running: 'True TFJobRunning: TFJob tfjob/plain is running.'
- action: 'plain''s worker 1 exits 137, a retryable code: the operator replaces the pod'
  conditions:
    TFJob plain:
      Created: 'True TFJobCreated: TFJob plain is created.'
      Suspended: 'False TFJobResumed: TFJob plain is resumed.'
      Running: 'True TFJobRunning: TFJob tfjob/plain is running.'
- action: plain's worker 0 exits 0 while the PS and worker 1 still run; cleanPodPolicy All removes every pod
  conditions:
    TFJob plain:
      Created: 'True TFJobCreated: TFJob plain is created.'
      Suspended: 'False TFJobResumed: TFJob plain is resumed.'
      Running: 'False TFJobRunning: TFJob tfjob/plain is running.'
      Succeeded: 'True TFJobSucceeded: TFJob tfjob/plain successfully completed.'
- action: 'create oom: no queue label, restartPolicy Never'
  conditions:
    TFJob oom:
      Created: 'True TFJobCreated: TFJob oom is created.'
      Running: 'True TFJobRunning: TFJob tfjob/oom is running.'
- action: 'oom''s worker 1 is OOMKilled: the job fails and its other pods keep running'
  conditions:
    TFJob oom:
      Created: 'True TFJobCreated: TFJob oom is created.'
      Running: 'False TFJobRunning: TFJob tfjob/oom is running.'
      Failed: 'True TFJobFailed: TFJob tfjob/oom has failed because 1 Worker replica(s) failed.'
