"""Other systems' jobs, as descriptions."""

from jobs.describe.importers import submarine, vertex
from jobs.describe.importers.base import Imported
from jobs.formats import manifests
from jobs.formats.problems import BadInput, Problem
from jobs.limits.nodes import Nodes

__all__ = ["Imported", "convert"]


def convert(source: str, nodes: Nodes) -> Imported:
    """Raises BadInput."""
    manifests.check_size(len(source))
    if submarine.is_submarine(source):
        return submarine.convert(source)
    documents = manifests.load(source)
    if len(documents) == 1 and vertex.is_custom_job(documents[0].value):
        return vertex.convert(documents[0], nodes)
    raise BadInput(Problem("This is neither one Vertex AI CustomJob nor a Submarine `job run` command."))
