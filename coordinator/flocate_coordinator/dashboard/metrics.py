"""The site's status in Prometheus's text format. It names no device and holds no position."""

from collections.abc import Iterator

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from flocate_coordinator.enrolment.registry import Registry
from flocate_coordinator.state import SiteState
from flocate_coordinator.status import snapshot
from flocate_web.routes import Response, Routes

_TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"


def routes(state: SiteState, registry: Registry) -> Routes:
    collector = _SiteCollector(state, registry)
    return {"GET /metrics": lambda _: Response(generate_latest(collector), _TEXT_FORMAT)}


class _SiteCollector(Collector):
    def __init__(self, state: SiteState, registry: Registry) -> None:
        self._state, self._registry = state, registry

    def collect(self) -> Iterator[Metric]:
        status = snapshot(self._state, self._registry)
        members = [device for device in status.devices if not device.revoked]
        release = next((one for one in status.releases if one.number == status.current), None)
        score = (release.score if release else None) or {}
        gauges = {
            "running": ("Whether the coordinator is running", status.running),
            "waiting": ("Things that the coordinator waits for", len(status.waiting)),
            "steps": ("Steps in the stage under way", status.steps),
            "steps_done": ("Steps of it that are done", status.done),
            "scans": ("Scans in the committed statistics", status.scans),
            "devices": ("Enrolled devices and edges", len(members)),
            "devices_online": ("Those online", sum(one.online for one in members)),
            "devices_current": (
                "Those that run the current release",
                sum(bool(release) and one.release == status.current for one in members),
            ),
            "release": ("The current release's number", status.current),
            "release_timestamp_seconds": ("When it was made", release.time if release else None),
            "error_meters": ("Its mean error on held-back places", score.get("mean_error")),
            "level_hit_ratio": ("Held-back scans on the right level", score.get("level_rate")),
            "room_hit_ratio": ("Held-back scans in the right room", score.get("room_rate")),
        }
        for name, (meaning, value) in gauges.items():
            if value is not None:  # what is not known is left out, never reported as zero
                yield GaugeMetricFamily(f"flocate_{name}", meaning, value)
        yield CounterMetricFamily("flocate_received_bytes", "From devices", status.bytes_up)
        yield CounterMetricFamily("flocate_sent_bytes", "To devices", status.bytes_down)
