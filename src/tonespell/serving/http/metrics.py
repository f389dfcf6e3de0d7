"""The Prometheus metrics of /metrics. No label value comes from a client."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter("tonespell_requests", "Requests completed.", ["path", "status"], registry=registry)
        self.latency = Histogram("tonespell_request_seconds", "Request latency.", ["path"], registry=registry)
        self.in_flight = Gauge("tonespell_requests_in_hand", "Requests in flight.", registry=registry)
        self.characters = Counter("tonespell_characters", "Characters checked.", registry=registry)
        self.edits = Counter("tonespell_edits", "Edits reported.", ["kind"], registry=registry)
