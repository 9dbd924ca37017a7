"""Shows the clients' calls as methods. The package makes them at run time, from _calls.py."""

from __future__ import annotations

from typing import Any

import griffe


class ClientMethods(griffe.Extension):
    def on_package(self, *, pkg: griffe.Module, **_: Any) -> None:
        calls = pkg["_calls"].functions
        for client in pkg["_client.Client"], pkg["_client.AsyncClient"]:
            for name in [name for name in client.attributes if name in calls]:
                call = calls[name]
                parameters = griffe.Parameters(*list(call.parameters)[1:])
                method = griffe.Function(
                    name,
                    parameters=parameters,
                    returns=call.returns.slice,
                    docstring=call.docstring,
                )
                if client.name == "AsyncClient":
                    method.labels.add("async")
                client.set_member(name, method)
