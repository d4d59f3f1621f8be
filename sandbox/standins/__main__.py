import argparse
import logging
from pathlib import Path

from jobs.cluster import Client, Credentials
from sandbox.pki import Pki
from sandbox.standins import READY_FILE, demo, kubeflow, kubelet, kueue, mpi, server
from sandbox.standins.kueue import webhook
from sandbox.standins.loop import Loop


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("state_dir", type=Path)
    parser.add_argument("--demo", action="store_true")
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")

    client = Client(Credentials.from_kubeconfig(options.state_dir / "kubeconfig"))
    pki = Pki(options.state_dir)
    port = server.start(client, pki)
    kubelet.announce_nodes(client, port)
    webhook.install(client, port, pki.ca)

    loop = Loop(client)
    for standin in (kubelet, kueue, kubeflow, mpi):
        standin.register(loop)
    loop.sync()
    if options.demo:
        demo.register(loop)
        demo.seed(client, loop.store)
    (options.state_dir / READY_FILE).touch()
    loop.run()


if __name__ == "__main__":
    main()
