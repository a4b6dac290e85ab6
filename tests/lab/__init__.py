"""Real Kubernetes API servers and a real OpenStack on loopback, for the tests and the demo."""

from .errors import LabError
from .kube import ApiServer
from .lab import Lab
from .packets import Host

__all__ = ["ApiServer", "Host", "Lab", "LabError"]
