"""Read and check the named callers of `--callers` and `--values`."""

from agentfolder.api.callers import CallerEntry
from agentfolder.server.authentication.callers_file import CallersFileError, read_callers
from agentfolder.server.authentication.issuer_urls import url_problem
from agentfolder.server.authentication.settings import CallerSettings
from agentfolder.server.boot.command_line import ServeArguments
from agentfolder.server.boot.variables import Variables
from agentfolder.server.outbound_http import OutboundPolicy


def read_caller_settings(
    variables: Variables, arguments: ServeArguments, outbound: OutboundPolicy
) -> CallerSettings:
    if file := arguments.callers_file:
        try:
            read_callers(file)
        except CallersFileError as problem:
            variables.refuse("--callers", f"{file} {problem}")
    entries = []
    for index, caller in enumerate(arguments.a2a.callers):
        if caller.oidc:  # The other kinds need a cluster.
            entries.append(CallerEntry(name=caller.name, admin=caller.admin, oidc=caller.oidc))
            if reason := url_problem(caller.oidc.issuer):
                variables.refuse(f"a2a.callers[{index}].oidc.issuer", reason)
    return CallerSettings(file, tuple(entries), outbound)
