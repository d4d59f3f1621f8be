from sandbox.resources import JOBS, KUEUE, MX_JOBS, TRAINING_JOBS

# Kueue has no integration for MXJob: a queue label there does nothing.
QUEUED_KINDS = tuple(resource for resource in (JOBS, *TRAINING_JOBS) if resource != MX_JOBS)

QUEUE_LABEL = f"{KUEUE}/queue-name"
PRIORITY_LABEL = f"{KUEUE}/priority-class"
TIME_LIMIT_LABEL = f"{KUEUE}/max-exec-time-seconds"
JOB_UID_LABEL = f"{KUEUE}/job-uid"
GATE_ANNOTATION = f"{KUEUE}/admission-gated-by"
