import os
import socket

import pytest

from flocate.errors import FlocateError
from flocate_broker import chunks, processes
from flocate_broker.embedded import EmbeddedBroker
from flocate_broker.link import Endpoint, Link
from tests.broker import brokers
from tests.broker.brokers import wait_until


def test_messages_of_any_size_cross_the_embedded_broker_in_small_packets(connect):
    with EmbeddedBroker() as broker:
        receiver, sender = connect(broker.endpoint, "a/+"), connect(broker.endpoint)
        tap = connect(broker.endpoint, "a/+", chunked=False)
        messages = [b"", b"x", os.urandom(100_000), os.urandom(3_000_000)]
        for message in [*messages, b"end"]:
            sender.publish("a/b", message)
        assert receiver.until(b"end") == [("a/b", message) for message in messages]
        wait_until(lambda: tap.bytes_down == sender.bytes_up == receiver.bytes_down)
        assert 3_100_001 < sender.bytes_up < 3_102_000
        assert max(len(packet) for _, packet in tap.heard) + len("a/b") + 6 <= 100_000
    wait_until(lambda: not receiver.connected)


def test_250_links_in_one_process(broker, connect):
    hub = connect(broker.endpoint, "up/+")
    links = [connect(broker.endpoint, "down", wait=False) for _ in range(250)]
    wait_until(lambda: all(link.connected for link in links))
    hub.publish("down", b"hello")
    for number, link in enumerate(links):
        link.until(b"hello")
        link.publish(f"up/{number}", bytes([number]) * 150_000)  # as devices do, a topic each
    wait_until(lambda: len(hub.heard) == 250)
    assert sorted(m for _, m in hub.heard) == [bytes([number]) * 150_000 for number in range(250)]


def test_a_link_outlasts_its_broker_and_drops_what_it_was_given_meanwhile(broker, connect):
    link = connect(broker.endpoint, "t")
    broker.kill()
    wait_until(lambda: "cannot be reached" in (link.problem or ""))
    link.publish("t", b"lost")
    broker.start()
    wait_until(lambda: link.connections == 2)
    link.publish("t", b"end")
    assert link.until(b"end") == []
    assert link.problem is None


def test_close_sends_what_is_waiting_and_no_will(broker, connect):
    receiver, message = connect(broker.endpoint, "t"), os.urandom(1_000_000)
    sender = connect(broker.endpoint, will=("t", b"gone"))
    sender.publish("t", message)
    sender.close()
    receiver.until(message)
    receiver.publish("t", b"end")
    assert len(receiver.until(b"end")) == 1


def test_the_will_is_heard_when_a_connection_is_lost(broker, connect):
    receiver = connect(broker.endpoint, "t")
    connect(broker.endpoint, client_id="one", will=("t", b"gone"))
    connect(broker.endpoint, client_id="one")  # the broker throws the first out
    assert receiver.until(b"gone") == []


def test_close_does_not_wait_for_a_broker_that_says_nothing(connect):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        link = connect(Endpoint(f"mqtt://127.0.0.1:{silent.getsockname()[1]}"), wait=False)
        with silent.accept()[0] as connection:
            link.close()
            connection.settimeout(10)  # well short of the link's own patience
            while connection.recv(1000):
                pass
    assert link.connections == 0


def test_a_failing_callback_does_not_end_the_link(broker, caplog):
    heard = []
    with Link(broker.endpoint, "id", ["t"], lambda _, text: heard.append(int(text))) as link:
        wait_until(lambda: link.connected)
        link.publish("t", b"no number")
        link.publish("t", b"7")
        assert wait_until(lambda: heard) == [7]
    assert "could not be handled" in caplog.text


def test_an_oversized_message_is_refused_at_both_ends(broker, connect):
    link = connect(broker.endpoint, "t", max_message=200_000)
    with pytest.raises(FlocateError, match="over the limit"):
        link.publish("t", bytes(chunks.MAX_MESSAGE + 1))
    link.publish("t", bytes(200_001))
    link.publish("t", b"end")
    assert link.until(b"end") == []


def test_a_dead_node_is_passed_over(broker, connect):
    dead = f"mqtt://127.0.0.1:{processes.free_port()}"
    links = [connect(Endpoint(f"{dead},{broker.url}")) for _ in range(8)]
    assert all(link.connected for link in links)


@pytest.mark.skipif(not brokers.installed("nats-server"), reason="NATS is not installed")
def test_a_cluster_carries_on_without_a_node(connect):
    with brokers.nats_cluster() as cluster:
        links = [connect(cluster.endpoint, "a/+") for _ in range(9)]
        cluster.nodes[0].kill()
        message = os.urandom(250_000)

        def everyone_hears():
            links[0].publish("a/b", message)
            return all(("a/b", message) in link.heard for link in links)

        wait_until(everyone_hears, seconds=120, pause=0.2)
