"""The only code that speaks to Kubernetes."""

from jobs.cluster.client import Client, Created
from jobs.cluster.credentials import Credentials, CredentialsError
from jobs.cluster.errors import ClusterError
from jobs.cluster.reflector import Reflector
from jobs.cluster.resource import Resource

__all__ = ["Client", "ClusterError", "Created", "Credentials", "CredentialsError", "Reflector", "Resource"]
