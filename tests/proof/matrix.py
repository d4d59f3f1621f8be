"""Who gets what. A row of answers, in the order of ROLES, is followed by the requests that get them.

An answer is a status; `in` is a redirect to sign in, and `*` says that something was changed. `owner` is a
member acting on their own, and `teammate` one acting on another's. `outsider` operates another namespace, and
`elsewhere` all of another cluster. `(a|b)` stands for one request with each. After the path comes a form, or
the name of a body.
"""

import itertools
import re
from dataclasses import dataclass

from tests import builders as make

ROLES = ("anonymous", "token", "outsider", "elsewhere", "viewer", "teammate", "owner", "operator", "admin")

PAGES = """
200  200  200  200  200  200  200  200  200
    GET /(healthz|readyz|login/)
401  401  401  401  401  401  401  401  200
    GET /metrics
in   in   200  200  200  200  200  200  200
    GET /(|jobs/|queues/|schedules/|schedules/next-day/|usage/|cluster/)
    GET /(notifications|password|tokens|api/v1/docs)/
    POST /password/ old_password=wrong
in   in   404  404  200  200  200  200  200
    GET /jobs/{job.uid}/(|log/|manifest/)
    GET /schedules/{schedule.uid}/(|manifest/)
    GET /queues/({queue.uid}|{pool.uid})/
    GET /compare/?uid={job.uid}(|&uid={held.uid})
    GET /jobs/act/?do=rerun&uid={job.uid}
    GET /schedules/act/?do=delete&uid={schedule.uid}
    GET /queues/act/?do=drain&uid={queue.uid}
401  200  404  404  200  200  200  200  200
    GET /jobs/{job.uid}/log/download/
in   in   200  200  403  200  200  200  200
    GET /jobs/new/(|yaml/|import/|templates/)
in   in   404  404  403  200  200  200  200
    GET /jobs/new/yaml/?(rerun={job.uid}|edit={schedule.uid}|template={jobtemplate.id})
    GET /jobs/new/?template={jobtemplate.id}
in   in   403  400  403  302* 302* 302* 302*
    POST /jobs/new/yaml/ cluster=alfa&namespace=speech&manifest={{framework: job, image: busybox}}
    POST /jobs/new/ cluster=alfa&namespace=speech&framework=job&image=busybox&name=new&roles.worker.replicas=1
in   in   403  400  403  200  200  200  200
    POST /jobs/new/ cluster=alfa&namespace=speech&framework=job&image=a&roles.worker.replicas=1&intent=yaml
in   in   400  400  400  400  400  400  400
    POST /jobs/new/import/ source=nonsense
in   in   404  404  404  302  302* 302* 302*
    POST /jobs/new/templates/ delete={jobtemplate.id}
in   in   404  404  200  200  302* 302* 302*
    POST /jobs/act/ uid={job.uid}&do=(suspend|cancel|priority&priority_class=low|queue&queue=spare)
    POST /jobs/act/ uid={held.uid}&do=resume
    POST /schedules/act/ uid={schedule.uid}&do=(run|suspend|delete)
    POST /schedules/act/ uid={paused.uid}&do=resume
in   in   404  404  200  302* 302* 302* 302*
    POST /jobs/act/ uid={job.uid}&do=rerun
in   in   404  404  200  200  200  302* 302*
    POST /queues/act/ uid={queue.uid}&do=(hold|drain|reopen)
in   in   404  404  200  200  200  200  302*
    POST /queues/act/ uid={pool.uid}&do=hold
in   in   400  302* 302* 302* 302* 302* 302*
    POST /notifications/ destination=chat&namespace=speech&events=missed
in   in   302  302  302  302  302* 302  302
    POST /(notifications/{subscription.id}/unsubscribe|tokens/{token.id}/delete)/
in   in   200* 200* 200* 200* 200* 200* 200*
    POST /tokens/ name=new&days=7
in   in   in*  in*  in*  in*  in*  in*  in*
    POST /logout/
"""

REST = """
401  200  200  200  200  200  200  200  200
    GET /api/v1/(jobs|schedules|queues|priority-classes|templates|audit|usage)/
    GET /api/v1/(destinations|subscriptions|schema)/
    GET /api/v1/(jobs|usage)/?format=csv
    GET /api/v1/schedules/preview/?schedule=@daily
401  404  404  404  404  404  404  404  404
    GET /api/v1/nothing/
401  200  404  404  200  200  200  200  200
    GET /api/v1/jobs/{job.uid}/(|logs/|outlook/|pods/|timeline/)
    GET /api/v1/schedules/{schedule.uid}/(|gaps/)
    GET /api/v1/queues/{queue.uid}/(|holders/|line/)
401  200  404  404  404  200  200  200  200
    GET /api/v1/templates/{jobtemplate.id}/
401  404  404  404  404  404  200  404  404
    GET /api/v1/subscriptions/{subscription.id}/
401  403  404  404  404  404  204* 404  404
    DELETE /api/v1/subscriptions/{subscription.id}/
401  403  400  201* 201* 201* 200* 201* 201*
    POST /api/v1/subscriptions/ subscription
401  403  403  400  403  202* 202* 202* 202*
    POST /api/v1/jobs/?cluster=alfa job
    POST /api/v1/schedules/?cluster=alfa schedule
401  403  403  400  403  201* 201* 201* 201*
    POST /api/v1/templates/?cluster=alfa template
401  403  200  200  200  200  200  200  200
    POST /api/v1/jobs/import/?cluster=alfa&namespace=speech vertex
401  403  404  404  404  403  200* 200* 200*
    DELETE /api/v1/templates/{jobtemplate.id}/
401  403  404  404  403  403  202* 202* 202*
    POST /api/v1/jobs/{job.uid}/(suspend|cancel|priority|queue)/ options
    POST /api/v1/jobs/{held.uid}/resume/
    POST /api/v1/schedules/({schedule.uid}/run|{schedule.uid}/suspend|{paused.uid}/resume)/
    PATCH /api/v1/schedules/{schedule.uid}/ timing
    DELETE /api/v1/schedules/{schedule.uid}/
401  403  404  404  403  202* 202* 202* 202*
    POST /api/v1/jobs/{job.uid}/rerun/
401  403  200  200  200  200  200* 200* 200*
    POST /api/v1/jobs/bulk/ action=cancel&uids={job.uid}
401  403  404  404  403  403  403  202* 202*
    POST /api/v1/queues/{queue.uid}/(hold|drain)/
401  403  404  404  403  403  403  200* 200*
    POST /api/v1/queues/{queue.uid}/reopen/
401  403  404  404  403  403  403  403  202*
    POST /api/v1/queues/{pool.uid}/hold/
"""

_MIRRORED = ("job", "schedule", "queue", "queueentry", "pod", "auditentry")
_EDITABLE = ("auth/user", "auth/group", "jobs/grant", "accounts/token", "notifications/destination")
_OUTBOX = ("notifications/subscription", "notifications/message")


def _at(model):
    return model if "/" in model else f"jobs/{model}"


def _id(model):
    return f"{{{model.split('/')[-1]}.id}}"


def _lists(*models):
    return f"/admin/({'|'.join(map(_at, models))})"


def _rows(*models):
    return _lists(*(f"{_at(each)}/{_id(each)}" for each in models))


def _on_each(action, *models):
    return "\n".join(f"    POST /admin/{_at(each)}/ action={action}&{_ACT}={_id(each)}" for each in models)


_READ_ONLY = (*_MIRRORED, "priorityclass", "jobtemplate")
_MANAGED = (*_EDITABLE, *_OUTBOX, "cluster")
_TIMING = "schedule=@daily&concurrency_policy=Allow&anyway=1"
_JOB = "{{framework: job, image: busybox, namespace: speech, name: new}}"
_ACT = "confirmed=1&_selected_action"

ADMIN = f"""
in   in   200  200  200  200  200  200  200
    GET /admin/(|jobs/|jsi18n/|password_change/|password_change/done/)
    GET {_lists(*_READ_ONLY)}/
    GET /admin/jobs/schedule/?suspended__exact=0&namespace=speech&cluster=alfa
in   in   302  302  302  302  302  302  302
    GET /admin/login/
    GET {_rows(*_READ_ONLY, *_MANAGED)}/
in   in   404  404  404  404  404  404  404
    GET /admin/(nothing|r/{{job_type.id}}/{{job.id}})/
in   in   400  400  400  400  400  400  400
    GET /admin/jobs/schedule/?manifest__icontains=hunter
    POST /admin/jobs/job/ action=export&{_ACT}=x
in   in   403  403  403  403  403  403  400
    GET /admin/notifications/destination/?url__contains=sword
in   in   403  403  403  403  403  403  200
    GET {_lists(*_MANAGED)}/
    GET {_lists(*_EDITABLE)}/add/
    GET {_rows(*_MANAGED)}/(change|history)/
    GET /admin/auth/user/{{user.id}}/(password/|change/?_to_field=)
    GET /admin/autocomplete/?app_label=jobs&model_name=grant&field_name=user
in   in   302  302  200  200  200  200  200
    GET {_rows(*_MIRRORED)}/(change|history)/
in   in   200  302  200  200  200  200  200
    GET {_rows("priorityclass")}/(change|history)/
in   in   302  302  302  200  200  200  200
    GET {_rows("jobtemplate")}/(change|history)/
in   in   403  403  403  403  403  403  403
    POST {_lists(*(each for each in _READ_ONLY if each != "schedule"), *_OUTBOX, "cluster")}/add/
    POST {_rows(*_READ_ONLY, "cluster")}/delete/ post=yes
    POST {_rows(*_OUTBOX)}/change/ name=new
in   in   302  302  403  403  403  403  403
    POST {_rows(*_MIRRORED)}/change/ name=new
in   in   403  302  403  403  403  403  403
    POST {_rows("priorityclass")}/change/ name=new
in   in   302  302  302  403  403  403  403
    POST {_rows("jobtemplate")}/change/ name=new
in   in   403  403  403  403  403  403  302*
    POST {_rows(*_EDITABLE, *_OUTBOX)}/delete/ post=yes
    POST /admin/jobs/grant/(add|{{grant.id}}/change)/ user={{user.id}}&role=operator&namespace=*
    POST /admin/auth/user/{{user.id}}/password/ password1=correct-horse-9&password2=correct-horse-9
    POST /admin/notifications/destination/ action=send_test&{_ACT}={{destination.id}}
    POST /admin/notifications/message/ action=send_again&{_ACT}={{message.id}}
{_on_each("delete_selected&post=yes", *_EDITABLE, *_OUTBOX)}
in   in   200  200  403  200  200  200  200
    GET /admin/jobs/schedule/add/
in   in   404  404  403  403  200  200  200
    GET /admin/jobs/schedule/{{schedule.id}}/edit/
in   in   200  200  403  302* 302* 302* 302*
    POST /admin/jobs/schedule/add/ {_TIMING}&cluster=alfa&job={_JOB}
in   in   404  404  403  403  302* 302* 302*
    POST /admin/jobs/schedule/{{schedule.id}}/edit/ {_TIMING}&job={{{{framework: job, image: busybox}}}}
in   in   302  302  302  302  302* 302* 302*
    POST /admin/jobs/job/ {_ACT}={{job.id}}&action=(suspend|cancel)
    POST /admin/jobs/job/ {_ACT}={{job.id}}&action=(priority&priority_class=low|queue&queue=spare)
    POST /admin/jobs/job/ {_ACT}={{held.id}}&action=resume
    POST /admin/jobs/schedule/ {_ACT}={{schedule.id}}&action=(run|suspend|delete)
    POST /admin/jobs/schedule/ {_ACT}={{paused.id}}&action=resume
in   in   302  302  302  302* 302* 302* 302*
    POST /admin/jobs/job/ {_ACT}={{job.id}}&action=rerun
in   in   302  302  302  302  302  302* 302*
    POST /admin/jobs/queue/ {_ACT}={{queue.id}}&action=(hold|drain|reopen)
in   in   200  200  200  200  200  200  200
{_on_each("export", "job", "schedule", "queue", "auditentry", "priorityclass")}
in   in   in*  in*  in*  in*  in*  in*  in*
    POST /admin/logout/
"""

# A socket answers with a message or a close code. After the path comes the page that it asks for.
SOCKETS = """
4403 4403 200  200  200  200  200  200  200
    OPEN /live/ /(|jobs/|queues/|schedules/|schedules/next-day/|cluster/)
4403 4403 4404 4404 200  200  200  200  200
    OPEN /live/ /(jobs/{job.uid}|queues/{queue.uid}|schedules/{schedule.uid})/
    OPEN /jobs/{job.uid}/log/
4403 4403 4404 4404 4404 4404 4404 4404 4404
    OPEN /live/ /(tokens/|admin/|api/v1/jobs/|%00/)
"""

BODIES = {
    "job": make.job("new"),
    "schedule": make.cron_job("new"),
    "timing": {"schedule": "@daily"},
    "options": {"priority_class": "low", "queue": "spare"},
    "template": {"namespace": "speech", "name": "new", "source": "{framework: job, image: busybox}"},
    "subscription": {"destination": "chat", "namespace": "speech", "events": ["missed"]},
    "vertex": {
        "displayName": "new",
        "jobSpec": {
            "workerPoolSpecs": [
                {"machineSpec": {"machineType": "n1-standard-8"}, "containerSpec": {"imageUri": "busybox"}}
            ]
        },
    },
}


@dataclass(frozen=True)
class Case:
    verb: str
    path: str
    body: str
    answers: dict[str, str]

    def __str__(self):
        return f"{self.verb} {self.path} {self.body}"


def cases(table, world):
    for line in filter(None, table.format(**vars(world)).splitlines()):
        if not line.startswith(" "):
            answers = dict(zip(ROLES, line.split(), strict=True))
            continue
        for parts in itertools.product(*(part.split("|") for part in re.split(r"[()]", line.strip()))):
            verb, path, *body = "".join(parts).split(" ", 2)
            yield Case(verb, path, "".join(body), answers)
