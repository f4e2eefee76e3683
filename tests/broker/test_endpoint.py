from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flocate.errors import FlocateError
from flocate_broker import dialling
from flocate_broker.endpoint import Endpoint


@given(st.text(min_size=1), st.text(min_size=1))
def test_credentials_leave_the_url(username, password):
    endpoint = Endpoint(f"mqtts://{quote(username, '')}:{quote(password, '')}@a, mqtts://[::1]:9/")
    assert endpoint == Endpoint("mqtts://a:8883,mqtts://[::1]:9", username, password)
    assert "password=" not in repr(Endpoint("mqtt://u:p@a"))


@pytest.mark.parametrize(
    "url",
    [
        "",
        "host",
        "http://host",
        "mqtt://",
        "mqtt://host:0",
        "mqtt://host:99999",
        "mqtt://a b",
        "mqtt://a..b",
        "mqtt://u:hunter2/x@host",
        "mqtt://u:hunter2#@host",
        "mqtt://a,mqtts://b",
    ],
)
def test_a_bad_url_is_refused_without_showing_its_password(url):
    with pytest.raises(FlocateError) as refusal:
        Endpoint(url)
    assert "hunter2" not in str(refusal.value)


def test_back_off_grows_is_capped_and_is_jittered():
    assert dialling.pause(0) <= dialling.FIRST_PAUSE_SECONDS < dialling.pause(5)
    late = {dialling.pause(10**6) for _ in range(50)}
    assert len(late) == 50
    assert max(late) <= dialling.LONGEST_PAUSE_SECONDS
