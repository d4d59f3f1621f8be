"""The real programs around Runyard, each on loopback."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

from tests.support import eventually, missing

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
http {
  access_log off;
  client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path f; uwsgi_temp_path u; scgi_temp_path s;
  server {
    listen 127.0.0.1:%(port)d ssl; ssl_certificate tls.crt; ssl_certificate_key tls.key;
    location /runyard/ {
      proxy_pass %(upstream)s;
      proxy_redirect off;
      proxy_http_version 1.1;
      proxy_set_header Upgrade $http_upgrade;
      proxy_set_header Connection upgrade;
      proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
    }
    location / { return 404; }
  }
}
"""


def program(name):
    return shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") or missing(f"{name} is not on the PATH")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(command, port, log, **options):
    def listens():
        assert process.poll() is None, log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output, **options) as process,
    ):
        try:
            eventually(listens, seconds=120)
            yield
        finally:
            process.kill()


def key_pair(directory, name):
    """Writes NAME.key and NAME.crt, for 127.0.0.1."""
    arguments = f"req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout {name}.key -out {name}.crt"
    command = [program("openssl"), *arguments.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=directory, check=True, capture_output=True)


def nginx(directory, port, upstream):
    """It strips the prefix if `upstream` ends in a slash. It passes on neither the host nor the scheme."""
    (directory / "nginx.conf").write_text(NGINX % {"port": port, "upstream": upstream})
    command = [program("nginx"), "-p", directory, "-c", "nginx.conf", "-e", "stderr"]
    return running(command, port, directory / "nginx.log")
