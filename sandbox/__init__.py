"""A local cluster: a real Kubernetes control plane, with simulated nodes, Kueue and training operators."""

from sandbox.base import PLATFORM
from sandbox.cluster import Sandbox
from sandbox.errors import SandboxError

__all__ = ["PLATFORM", "Sandbox", "SandboxError"]
