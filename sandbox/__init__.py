"""A local cluster: a real Kubernetes control plane, with simulated nodes, Kueue and training operators."""

from sandbox.errors import SandboxError

__all__ = ["SandboxError"]
