from jobs.models.access import Access, Grant, Role
from jobs.models.audit import AuditEntry, Outcome, WaitingResume
from jobs.models.clusters import Cluster, KindStatus, SyncState
from jobs.models.evidence import Absence, LogTail, WarningEvent
from jobs.models.jobs import Job, JobPart, Manifest, Pod, Transition
from jobs.models.processes import Lease, Process
from jobs.models.queues import PriorityClass, Queue, QueueEntry, ReportedLine
from jobs.models.schedules import Bookmark, Gap, Schedule
from jobs.models.sources import JobTemplate, Origin, Runtime
from jobs.models.tallies import Cohort, Profile, Tally
from jobs.models.usage import Cause, UsageBucket, UsageGroup

__all__ = [
    "Absence",
    "Access",
    "AuditEntry",
    "Bookmark",
    "Cause",
    "Cluster",
    "Cohort",
    "Gap",
    "Grant",
    "Job",
    "JobPart",
    "JobTemplate",
    "KindStatus",
    "Lease",
    "LogTail",
    "Manifest",
    "Origin",
    "Outcome",
    "Pod",
    "PriorityClass",
    "Process",
    "Profile",
    "Queue",
    "QueueEntry",
    "ReportedLine",
    "Role",
    "Runtime",
    "Schedule",
    "SyncState",
    "Tally",
    "Transition",
    "UsageBucket",
    "UsageGroup",
    "WaitingResume",
    "WarningEvent",
]
