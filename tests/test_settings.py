from pathlib import Path

import pytest

from broker.errors import BrokerError
from broker.settings import load_settings


def configure(home, text):
    home.create()
    Path(home.config).write_text(text)


def test_a_flag_beats_a_variable_which_beats_the_file(home, monkeypatch):
    monkeypatch.delenv("FEEDBACK_BROKER_PORT")
    assert load_settings(home).port == 9876
    configure(home, "port = 1111")
    assert load_settings(home, port=None).port == 1111
    monkeypatch.setenv("FEEDBACK_BROKER_PORT", "2222")
    assert load_settings(home).port == 2222
    assert load_settings(home, port="off").port == "off"


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ('reveiw = "all"', "unknown key `reveiw`; the keys are review"),
        ("review = 3", "`review` in .*config.toml is 3; set it to default, all or none"),
        ("review = all", "Cannot read .*config.toml .*line 1"),
    ],
)
def test_a_bad_file_names_the_place_and_the_remedy(home, text, advice):
    configure(home, text)
    with pytest.raises(BrokerError, match=advice):
        load_settings(home)


def test_a_bad_variable_is_named(home, monkeypatch):
    monkeypatch.setenv("FEEDBACK_BROKER_PORT", "99999")
    with pytest.raises(BrokerError, match="FEEDBACK_BROKER_PORT is '99999'; set it to a port number"):
        load_settings(home)
