"""An operator whose only way to the API server is a faulty proxy."""

import httpx

from agentfolder.controller.kinds import ALWAYS_WATCHED
from tests.support.cluster.control_plane import eventually
from tests.support.cluster.faulty_proxy import FaultyProxy
from tests.support.cluster.operator_process import Operator


class ProxiedOperator(Operator):
    def __init__(self, directory, control_plane, token, *arguments, upstream=None, **options):
        super().__init__(directory, directory / "kubeconfig", *arguments, **options)
        self.proxy = FaultyProxy(control_plane, upstream)
        self._control_plane, self._token = control_plane, token

    def __enter__(self):
        """Launches it, and does not wait."""
        self.proxy.__enter__()
        self._control_plane.write_kubeconfig(self._kubeconfig, self._token, self.proxy.url)
        self.launch()
        return self

    def __exit__(self, *_):
        try:
            super().__exit__()
            assert self._token not in self.log(), "the operator has logged its own token"
            assert "Task was destroyed" not in self.log(), self.log()
        finally:
            self.proxy.__exit__()

    def leads(self):
        try:
            return self.metric("agentfolder_leader") == 1
        except httpx.TransportError:
            return False

    def heal(self):
        """End all faults, and wait for new watches."""
        self.proxy.fault = None
        self.proxy.cut()
        self.wait_until_watching()

    def wait_until_watching(self):
        eventually(self._is_ready, self.log)
        eventually(lambda: self.proxy.watches() == len(ALWAYS_WATCHED), "every watch")
