from xml.etree import ElementTree

import pytest
from dbus_fast import DBusError

from bench.desktop import wait_for
from bench.drivers import NAME, PATH, Bus
from tests.support import SENTENCE, words

THE_BUS = ("org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus")


def state(bus):
    return bus.call("Get", "ss", NAME, "State", to=(NAME, PATH, "org.freedesktop.DBus.Properties")).value


def test_speech_reaches_the_owner_and_watchers_but_no_mere_listener(daemon, bus, socket, say):
    with Bus(daemon) as watcher, Bus(daemon) as listener:
        watcher.call("Watch")
        socket.send("watch")
        listener.call("AddMatch", "s", "type='signal'", to=THE_BUS)
        take = bus.speak(say(SENTENCE), language=["en", "de"])
        assert take.text == bus.call("Last") == SENTENCE
        assert take.of("partial") and 0.5 < max(event["level"] for event in take.of("level")) <= 1
        assert watcher.until("done")[-1]["text"] == socket.until("done")[-1]["text"] == SENTENCE

        wait_for(lambda: state(listener) == "idle")
        heard = list(listener.inbox.queue)
        assert {event["type"] for event in heard} == {"propertieschanged"}
        states = [event["body"][1]["State"].value for event in heard]
        assert (states[0], states[-1]) == ("listening", "idle")


def test_the_interface_is_as_documented(bus):
    tree = ElementTree.fromstring(bus.call("Introspect", to=(NAME, PATH, "org.freedesktop.DBus.Introspectable")))
    members = tree.find(f"interface[@name='{NAME}']")
    assert {m.get("name"): m.get("type") or "".join(a.get("type") for a in m.iter("arg")) for m in members} == {
        **{"Start": "a{sv}u", "Stop": "u", "Cancel": "u", "SetMode": "us", "Watch": "", "Last": "s"},
        **{"Listening": "u", "Level": "ud", "Partial": "uuss", "Final": "uussdd", "Done": "us", "Error": "uss"},
        **{"State": "s", "Model": "s", "Engine": "s"},
    }


def test_bad_calls_are_named(bus):
    with pytest.raises(DBusError, match="'colour' is unknown"):
        bus.start(colour="red")
    with pytest.raises(DBusError, match="no take 999999"):
        bus.call("Stop", "u", 999_999)
    take = bus.start()
    with pytest.raises(DBusError, match="holds the microphone"):
        bus.start()
    with pytest.raises(DBusError, match="'mode'"):
        bus.call("SetMode", "us", take, "loud")
    bus.call("Cancel", "u", take)
    assert bus.until("done")[-1]["text"] == ""
    bus.call("Stop", "u", take)  # too late, and harmless


def test_a_tap_becomes_hands_free(daemon, bus, say):
    take = bus.start(prompt="Catryn.")
    bus.call("SetMode", "us", take, "continuous")
    bus.until("listening")
    daemon.desktop.speak(say("We asked Katrin to review the plan."))
    assert "Catryn" in bus.until("final", 30)[-1]["text"]
    bus.call("Stop", "u", take)
    bus.until("done")


def test_an_owner_that_leaves_closes_the_microphone_and_loses_no_text(daemon, bus, say):
    with Bus(daemon) as owner:
        owner.start()
        owner.until("listening")
        daemon.desktop.speak(say("Good morning to you all.")).wait()
    wait_for(lambda: state(bus) == "idle" and not daemon.desktop.microphone_in_use())
    assert words(bus.call("Last")) == words("Good morning to you all.")


def test_a_burst_of_takes_does_not_cost_the_bus(bus):
    for _ in range(100):
        bus.call("Cancel", "u", bus.start())
    assert len([bus.until("done") for _ in range(100)]) == 100
    wait_for(lambda: state(bus) == "idle")
