"""Fixes on an MQTT broker of the owner's choice, announced to Home Assistant.

TOPIC/AGENT/status      online or offline, retained
TOPIC/DEVICE/fix        each fix, as JSON
TOPIC/DEVICE/position   latitude, longitude and gps_accuracy, on a georeferenced site
"""

import hashlib
import json
import re
import secrets
import threading
from pathlib import Path
from typing import Any

from flocate.errors import FlocateError
from flocate.fix import Fix
from flocate_agent.config import Config
from flocate_agent.positioning.lines import json_line
from flocate_broker.link import Endpoint, Link


def slug(name: str) -> str:
    """A name as topics and Home Assistant's ids allow it. Different names stay different."""
    plain = re.sub("[^A-Za-z0-9_-]+", "_", name)[:48]
    if plain == name and name:
        return name
    return f"{plain}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:6]}"


class Publisher:
    """`lifetime` is the seconds after which Home Assistant drops a fix that none has followed."""

    def __init__(self, config: Config, lifetime: float) -> None:
        self._settings = settings = config.publish
        for topic in (settings.topic, settings.discovery_prefix):
            if not re.fullmatch("[^+#$\0][^+#\0]*", topic):
                raise FlocateError(f"{topic!r} is no MQTT topic. Correct `publish` in agent.yaml.")
        self._lifetime = lifetime
        self._status = f"{settings.topic}/{slug(config.name)}/status"
        self._announcements: dict[str, bytes] = {}  # by topic
        self._lock = threading.Lock()
        ca = Path(settings.ca).expanduser().read_text() if settings.ca else None
        self._link = Link(
            Endpoint(settings.broker or "", settings.username, settings.password, ca),
            f"flocate-{secrets.token_hex(6)}",
            [f"{settings.discovery_prefix}/status"] if settings.home_assistant else [],
            on_message=lambda _, payload: self._greet() if payload == b"online" else None,
            on_connect=self._greet,
            will=(self._status, b"offline"),
            chunked=False,
        )

    @property
    def problem(self) -> str | None:
        return self._link.problem and f"Fixes are not being published: {self._link.problem}"

    def start(self) -> None:
        self._link.start()

    def close(self) -> None:
        self._link.publish(self._status, b"offline", retain=True)
        self._link.close()

    def publish(self, fix: Fix) -> None:
        device = fix.device or ""
        base = f"{self._settings.topic}/{slug(device)}"
        if self._settings.home_assistant:
            for key in ("room", "floor", "building", "status"):
                if key in ("room", "status") or getattr(fix, key) is not None:
                    self._announce("sensor", device, key, self._sensor(base, key))
            if fix.latitude is not None:
                tracker = {"json_attributes_topic": f"{base}/position", "source_type": "gps"}
                self._announce("device_tracker", device, "position", tracker)
        self._link.publish(f"{base}/fix", json_line(fix).encode())
        if fix.latitude is not None and fix.status == "ok":
            at = {"latitude": fix.latitude, "longitude": fix.longitude, "gps_accuracy": fix.radius}
            self._link.publish(f"{base}/position", json.dumps(at).encode())

    def _sensor(self, base: str, key: str) -> dict[str, Any]:
        # Home Assistant reads None as unknown: an automation must not act on a guess.
        guard = "" if key == "status" else " if value_json.status == 'ok' else None"
        return {
            "state_topic": f"{base}/fix",
            "value_template": f"{{{{ value_json.{key}{guard} }}}}",
            "expire_after": round(self._lifetime),
        }

    def _announce(self, component: str, device: str, key: str, details: dict[str, Any]) -> None:
        node = f"flocate_{slug(device)}"
        topic = f"{self._settings.discovery_prefix}/{component}/{node}/{key}/config"
        with self._lock:
            if topic not in self._announcements:
                entity = {
                    "name": key.capitalize(),
                    "unique_id": f"{node}_{key}",
                    "availability_topic": self._status,
                    "device": {"identifiers": [node], "name": device},
                    "origin": {"name": "flocate"},
                }
                self._announcements[topic] = json.dumps(entity | details).encode()
                self._link.publish(topic, self._announcements[topic], retain=True)

    def _greet(self) -> None:
        """After connecting, and after Home Assistant has restarted."""
        with self._lock:
            for topic, announcement in self._announcements.items():
                self._link.publish(topic, announcement, retain=True)
        # Retained like the will, or a late subscriber would be told that the agent is offline.
        self._link.publish(self._status, b"online", retain=True)
