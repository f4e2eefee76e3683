import random

from hypothesis import given
from hypothesis import strategies as st

from flocate_broker import chunks
from flocate_broker.chunks import Assembler, split

SIZES = st.integers(0, 450_000) | st.integers(99_950, 100_010)


def feed(assembler, packets, topic="t", now=0):
    return [m for packet in packets if (m := assembler.add(topic, packet, now)) is not None]


@given(st.lists(SIZES, min_size=1, max_size=5), st.integers())
def test_senders_interleaved_on_one_topic_all_arrive(sizes, seed):
    rng = random.Random(seed)
    messages = [rng.randbytes(size) for size in sizes]
    streams = [list(split("t", message)) for message in messages]
    turns = [stream for stream in streams for _ in stream]
    rng.shuffle(turns)
    assembler = Assembler()
    assert sorted(feed(assembler, [stream.pop(0) for stream in turns])) == sorted(messages)
    assert assembler.held == 0


@given(st.lists(st.integers(0, 3), max_size=12))
def test_a_message_arrives_whole_or_not_at_all(order):
    message = random.Random(0).randbytes(350_000)
    packets = list(split("t", message))
    arrived = feed(Assembler(), [packets[index] for index in order])
    assert set(arrived) <= {message}
    assert set(order) == {0, 1, 2, 3} or not arrived


def test_repeated_chunks_do_no_harm():
    message = random.Random(0).randbytes(250_000)
    assert feed(Assembler(), [p for p in split("t", message) for _ in range(2)]) == [message]


@given(st.lists(st.binary(max_size=40) | st.binary(max_size=40).map(lambda b: b"\1" + b)))
def test_rubbish_does_not_disturb_a_message(rubbish):
    message = bytes(150_000)
    first, last = split("t", message)
    assert feed(Assembler(), [first, *rubbish, last])[-1] == message


def test_an_oversized_message_is_refused_from_its_first_chunk():
    assembler = Assembler(max_message=200_000)
    for packet in split("t", bytes(200_001)):
        assert assembler.add("t", packet, 0) is None
        assert assembler.held == 0
    assert feed(assembler, split("t", bytes(200_000))) == [bytes(200_000)]


def test_a_sender_who_never_finishes_crowds_out_only_itself():
    assembler, message = Assembler(max_message=500_000), bytes(450_000)
    *begun, last = split("honest", message)
    feed(assembler, begun, "honest")
    before = assembler.held
    for _ in range(100):
        feed(assembler, list(split("flood", message))[:-1], "flood")
        assert assembler.held - before <= 505_000
    assert feed(assembler, [last], "honest") == [message]


def test_a_crowd_stays_within_bounds_and_some_of_it_finishes():
    assembler, finished = Assembler(max_message=500_000), 0
    streams = {str(sender): list(split("t", bytes(450_000))) for sender in range(30)}
    for index in range(5):
        for topic, packets in streams.items():
            finished += len(feed(assembler, [packets[index]], topic))
            assert assembler.held <= 1_000_000
    assert finished == 2


def test_an_abandoned_message_is_forgotten():
    assembler = Assembler()
    feed(assembler, [next(split("t", bytes(200_000)))])
    assembler.expire(chunks.STALE_SECONDS)
    assert assembler.held > 0
    assembler.expire(chunks.STALE_SECONDS + 1)
    assert assembler.held == 0
