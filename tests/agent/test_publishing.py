"""Fixes reach a real Mosquitto, in the shape that Home Assistant discovers."""

import json
import re
from contextlib import contextmanager

import pytest

from flocate import Fix, FlocateError
from flocate_agent.config import Config, Publish
from flocate_agent.positioning.publisher import Publisher, slug
from flocate_broker.link import Link
from tests.agent.rig import agent_in, end
from tests.broker.brokers import installed, mosquitto, wait_until

needs_mosquitto = pytest.mark.skipif(not installed("mosquitto"), reason="no Mosquitto")
STATUS = "flocate/pi/status"


@contextmanager
def listening(node):
    """The last payload of each topic, as a subscriber who comes now would know it."""
    heard = {}
    with Link(node.endpoint, f"ear{id(heard)}", ["#"], heard.__setitem__, chunked=False) as link:
        wait_until(lambda: link.connected)
        yield heard, link


def sees(node, topic, payload=None):
    with listening(node) as (heard, _):
        return wait_until(lambda: topic in heard and payload in (None, heard[topic]))


@needs_mosquitto
def test_a_late_subscriber_sees_the_truth_and_a_dead_broker_stops_no_fixes(home, house, model_file):
    """ESPresense-companion#1685."""
    (home / "device/models").mkdir(parents=True)
    (home / "device/models/own.npz").write_bytes(model_file.read_bytes())
    with mosquitto() as node:
        (home / "device/agent.yaml").write_text(f"name: pi\npublish:\n  broker: {node.url}\n")
        with agent_in(home) as agent:
            sees(node, STATUS, b"online")
            agent.process.kill()
            agent.process.wait()
            sees(node, STATUS, b"offline")
        with agent_in(home) as agent:
            sees(node, STATUS, b"online")
            with listening(node) as (heard, _):
                agent.hear(house.lines("kitchen", 1))
                fix = json.loads(wait_until(lambda: heard.get("flocate/pi/fix")))
                assert fix == agent.client.get("api/fix") and fix["room"]
            node.kill()
            agent.says("Fixes are not being published")
            agent.hear(house.lines("kitchen", 1, time=7))
            wait_until(lambda: agent.client.get("api/fix")["time"] == 7)
            node.start()  # with nothing retained
            sees(node, "homeassistant/sensor/flocate_pi/room/config")
            sees(node, STATUS, b"online")
            assert end(agent.process)[0] == 0
            sees(node, STATUS, b"offline")


@needs_mosquitto
def test_discovery_names_real_topics_and_is_repeated_when_home_assistant_restarts():
    name = "Zoë's +/# phone"
    fix = Fix("ok", None, 0, "hall", 1, 2, 3.5, 51.5, -0.1, device=name)
    with mosquitto() as node, listening(node) as (heard, home_assistant):
        publisher = Publisher(Config("pi", publish=Publish(broker=node.url)), 300)
        publisher.start()
        wait_until(lambda: STATUS in heard)
        publisher.publish(fix)
        position = wait_until(lambda: heard.get(f"flocate/{slug(name)}/position"))
        assert json.loads(position) == {"latitude": 51.5, "longitude": -0.1, "gps_accuracy": 3.5}
        entities = {t: json.loads(p) for t, p in heard.items() if t.endswith("/config")}
        assert [e["name"] for e in entities.values()] == ["Room", "Floor", "Status", "Position"]
        for topic, entity in entities.items():
            assert re.fullmatch(r"homeassistant/\w+/[\w-]+/\w+/config", topic, re.ASCII)
            assert entity["device"]["name"] == name
            assert {v for key, v in entity.items() if key.endswith("_topic")} <= heard.keys()
            assert ("state_topic" in entity) == ("/sensor/" in topic)
        heard.clear()
        home_assistant.publish("homeassistant/status", b"online")
        wait_until(lambda: entities.keys() <= heard.keys())
        publisher.close()


def test_unlike_names_get_unlike_topics():
    assert len({slug(name) for name in ("a b", "a_b", "a/b", "台所", "寝室", "")}) == 6


def test_a_wildcard_is_no_topic():
    with pytest.raises(FlocateError, match=r"agent\.yaml"):
        Publisher(Config(publish=Publish(broker="mqtt://127.0.0.1", topic="home/#")), 300)
