"""The Ingress or HTTPRoute that exposes an agent outside the cluster."""

from agentfolder.api.agent import GatewaySpec, IngressSpec
from agentfolder.plan.names import HTTP_PORT
from agentfolder.plan.workload import Program, Workload
from agentfolder.typedefs import Json


def route(workload: Workload) -> Json | None:
    expose, service = workload.agent.spec.expose, workload.agent.name
    if not (expose and expose.host) or workload.program is Program.GIBSON:
        return None
    if expose.gateway:
        return _http_route(service, expose.host, expose.gateway)
    return _ingress(service, expose.host, expose.ingress or IngressSpec())


def _ingress(service: str, host: str, ingress: IngressSpec) -> Json:
    backend = {"service": {"name": service, "port": {"number": HTTP_PORT}}}
    paths = [{"path": "/", "pathType": "Prefix", "backend": backend}]
    spec: Json = {"rules": [{"host": host, "http": {"paths": paths}}]}
    if ingress.class_name:
        spec["ingressClassName"] = ingress.class_name
    if ingress.tls_secret_name:
        spec["tls"] = [{"hosts": [host], "secretName": ingress.tls_secret_name}]
    return {
        "apiVersion": "networking.k8s.io/v1",
        "kind": "Ingress",
        "metadata": {"annotations": ingress.annotations},
        "spec": spec,
    }


def _http_route(service: str, host: str, gateway: GatewaySpec) -> Json:
    rule: Json = {"backendRefs": [{"name": service, "port": HTTP_PORT}]}
    if gateway.request_timeout != "unset":
        # Envoy's own limit is 15 seconds for the whole response, however lively the stream.
        rule["timeouts"] = {"request": gateway.request_timeout}
    return {
        "apiVersion": "gateway.networking.k8s.io/v1",
        "kind": "HTTPRoute",
        "spec": {
            "parentRefs": [parent.as_json() for parent in gateway.parent_refs],
            "hostnames": [host],
            "rules": [rule],
        },
    }
