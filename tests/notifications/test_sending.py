import email
import email.policy
import socket
import threading

import pytest
from django.utils import timezone

from jobs.notifications import outbox, sender, transport
from jobs.notifications.models import Delivery, Message
from jobs.notifications.sender import Sender
from tests.notifications.conftest import SECRET, ended, subscribe
from tests.support import eventually

pytestmark = pytest.mark.django_db(transaction=True)


def post(hook, title="Hello"):
    fields = {"event": title, "title": title, "body": "Words.", "tone": "info", "due_at": timezone.now()}
    return Message.objects.create(destination=hook.destination, **fields)


def send():
    """One round, to its end."""
    (sending := Sender())()
    for worker in sending._workers.values():
        worker.join()


def test_a_failure_reaches_a_webhook_once(world, feed, people, receiver):
    hook = receiver()
    subscribe(people.viewer)
    feed(ended(world.run()))
    world.titles()
    send()
    send()
    (got,) = hook.got
    assert (got["title"], got["type"]) == ("speech/train failed", "failure")
    assert got["message"].splitlines() == Message.objects.get(state=Delivery.SENT).body.splitlines()


def test_a_refusal_is_retried_ever_later_then_given_up(world, receiver, monkeypatch, caplog):
    monkeypatch.setattr(sender, "MOST_ATTEMPTS", 3)
    hook = receiver()
    hook.status = 500
    post(hook)
    for seconds, attempts in ((0, 1), (0, 1), (10, 2), (10, 2), (10, 3), (9999, 3)):
        world.wait(seconds)
        send()
        assert len(hook.got) == attempts
    assert "500" in Message.objects.get(state=Delivery.GIVEN_UP).last_error
    assert SECRET not in caplog.text
    hook.status = 200
    outbox.send_again(Message.objects.all())
    send()
    assert Message.objects.get().state == Delivery.SENT
    world.wait(outbox.KEPT.total_seconds())
    outbox.prune()
    assert not Message.objects.exists()


def test_a_destination_that_hangs_holds_up_no_other(receiver):
    dead, alive = receiver("Dead", "?rto=50"), receiver("Alive")
    dead.answering.clear()
    stuck = post(dead)
    (sending := Sender())()
    eventually(lambda: dead.got)
    post(alive)
    sending()
    eventually(lambda: alive.got)
    assert Message.objects.get(id=stuck.id).state == Delivery.SENDING
    dead.answering.set()
    sending.close()
    assert len(dead.got) == 1


def test_a_crash_while_sending_doubles_nothing_and_says_so(world, receiver, monkeypatch):
    hook, really = receiver(), transport.Line.send
    post(hook, "First"), post(hook, "Second")
    with monkeypatch.context() as patch:
        patch.setattr(transport.Line, "send", lambda *args: (really(*args), 1 / 0))
        send()
    world.wait(sender.CLAIM.total_seconds())
    send()
    assert [each["title"] for each in hook.got] == ["First", "Second"]
    assert Message.objects.get(state=Delivery.UNCONFIRMED).last_error == sender.INTERRUPTED


def test_an_error_quotes_no_part_of_the_url(receiver):
    hook = receiver()
    hook.shutdown()
    hook.server_close()
    error = transport.Line(hook.url, "").send("Title", "Words.")
    assert "Connection error" in error
    assert "127.0.0.1" not in error


def test_personal_mail_goes_to_the_subscriber_alone():
    said, letter = [], []

    def serve(listener):
        with listener.accept()[0] as client, client.makefile("rb") as lines:
            client.sendall(b"220 ready\r\n")
            for line in lines:
                said.append(line.strip().decode().lower())
                if said[-1] == "data":
                    client.sendall(b"354 go on\r\n")
                    letter.extend(iter(lines.readline, b".\r\n"))
                client.sendall(b"221 bye\r\n" if said[-1] == "quit" else b"250 ok\r\n")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, args=[listener], daemon=True).start()
        url = f"mailto://127.0.0.1:{listener.getsockname()[1]}?from=runyard@example.org&to={{email}}"
        assert (
            transport.Line(url, "ada+ml@example.org").send("It failed", "Why.\nhttps://example.org/a-b/")
            == ""
        )
    assert [line for line in said if line.startswith("rcpt")] == ["rcpt to:<ada+ml@example.org>"]
    mail = email.message_from_bytes(b"".join(letter), policy=email.policy.default)
    assert mail["Subject"] == "It failed"
    assert mail.get_body(["plain"]).get_content().splitlines() == ["Why.", "https://example.org/a-b/"]
