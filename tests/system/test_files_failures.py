"""Files on their way while processes die, disks fill, and the network loses or spoils packets."""
import contextlib
import json
import os
import shutil
import signal
import time
from pathlib import Path

import pytest

from rig.cluster import OWN_ADDRESS, Switch, needs_etcd
from rig.files import MIB, Receiver, Sender, random_file, receivers
from rig.waiting import PATIENCE, wait_until


@pytest.fixture
def hub(appliance):
    appliance.ctl("channel", "add", "files", "--schema", "file")
    return appliance


@pytest.fixture
def lan(new_appliance):
    """An appliance on a switch."""
    with contextlib.closing(Switch()) as switch:
        hub = new_appliance(f'[[port]]\naddress = "{OWN_ADDRESS}"\n').start()
        hub.ctl("channel", "add", "files", "--schema", "file")
        yield hub, switch


def new_host(switch):
    return switch.machines[switch.add()]


def test_it_arrives_through_loss_a_crash_and_a_receiver_that_never_returns(lan, tmp_path):
    hub, switch = lan
    file = random_file(tmp_path / "file", 6 * MIB)
    hosts = [new_host(switch) for _ in range(5)]

    def start(number):
        with hosts[number].entered():
            return Receiver(hub, tmp_path / f"in{number}", "--limit", 1)

    for each in hosts:
        each.run("ethtool -K eth0 tx-udp-segmentation off")  # or whole runs are lost, or none
        each.lose(5)
    takers = [each.ready() for each in [start(number) for number in range(4)]]
    with hosts[4].entered():
        sender = Sender(hub, file, "--upload-rate", "2MiB", "--wait", "2s",
                        "--multicast", "239.7.7.7:7000")
    takers[0].await_part(file, MIB)
    takers[0].kill()
    takers.pop().kill()
    assert "file" not in takers[0].names()
    takers[0] = start(0)
    for each in takers:
        each.ends_with(file)
    assert "it reached 3 of 4 receivers" in sender.refusal() and "in3 at 10.9." in sender.refusal()
    assert all(each.lost() > 20 for each in hosts)


def test_they_finish_after_the_sender_and_the_appliance_have_gone(hub, tmp_path):
    file = random_file(tmp_path / "file", 4 * MIB)
    takers = receivers(hub, 3, "--upload-rate", "768KiB")
    report = Sender(hub, file, "--leave-early").report()
    assert report["fetching"] == 3 and report["uploaded"] < 6 * MIB
    assert hub.stop() == 0
    for each in takers:
        each.ends_with(file)


def test_an_offer_that_comes_after_its_senders_farewell_does_no_harm(hub, tmp_path):
    file = random_file(tmp_path / "file", 3 * MIB)
    takers = receivers(hub, 2, "--upload-rate", "512KiB")
    tail, offer, _ = hub.tail("files", "--json", "--limit", 1)
    Sender(hub, file, "--leave-early").report()
    assert tail.wait() == 0
    hub.ctl("publish", "files", offer)
    for each in takers:
        each.ends_with(file)
        assert "warning" not in each.said()


def versions(tmp_path):
    for name in ("old", "new"):
        (tmp_path / name).mkdir()
    return random_file(tmp_path / "old/file", 3 * MIB), random_file(tmp_path / "new/file", 10)


def test_versions_of_one_name_arrive_in_the_order_of_their_offers(hub, tmp_path):
    old, new = versions(tmp_path)
    taker = Receiver(hub, tmp_path / "in", "--limit", 3).ready()
    _, offers, _ = hub.tail("files", "--json")
    senders = []
    for file in (old, new, old):
        senders.append(Sender(hub, file, "--upload-rate", "1MiB", "--attr", f"n={len(senders)}"))
        wait_until(lambda: f";n={len(senders) - 1};" in offers.read_text(), "the offer")
    taker.ends_with(old)
    assert [each["attributes"]["n"] for each in taker.arrivals()][-1] == "2"
    assert [each.report()["stored"] for each in senders] == [1, 1, 1]


def test_a_sender_that_wakes_up_late_does_not_replace_a_later_version(hub, tmp_path):
    old, new = versions(tmp_path)
    taker = Receiver(hub, tmp_path / "in").ready()
    sleeper = Sender(hub, old, "--upload-rate", "1MiB", "--wait", "1s")
    taker.await_part(old, MIB)
    sleeper.process.send_signal(signal.SIGSTOP)
    Sender(hub, new).report()
    sleeper.process.send_signal(signal.SIGCONT)
    assert "it reached 0 of 1 receivers" in sleeper.refusal()
    assert (taker.folder / "file").read_bytes() == new.read_bytes()


def test_a_restarted_receiver_does_not_go_back_to_an_earlier_version(hub, tmp_path):
    old, new = versions(tmp_path)
    try:
        os.setxattr(old, "user.probe", b"")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    taker = Receiver(hub, tmp_path / "in", "--limit", 2, "--linger", "0s").ready()
    Sender(hub, old, "--receivers", 2, "--wait", "5m")
    wait_until(taker.arrivals, "the old version")
    Sender(hub, new).report()
    taker.end()
    taker = Receiver(hub, taker.folder).ready()
    Sender(hub, new, "--name", "other").report()  # for as long as two of the old one's offers
    assert [each["name"] for each in taker.arrivals()] == ["other"]
    assert (taker.folder / "file").read_bytes() == new.read_bytes()


def test_a_receiver_that_restarts_amid_a_later_version_still_knows_the_earlier(hub, tmp_path):
    old, new = versions(tmp_path)
    random_file(new, 4 * MIB, seed=2)
    taker = Receiver(hub, tmp_path / "in").ready()
    sleeper = Sender(hub, old, "--upload-rate", "2MiB", "--wait", "5m")
    taker.await_part(old, MIB)
    sleeper.process.send_signal(signal.SIGSTOP)
    Sender(hub, new, "--upload-rate", "1MiB", "--wait", "5m")
    taker.await_part(new, MIB)
    taker.kill()
    taker = Receiver(hub, taker.folder)
    wait_until(taker.arrivals, "the new version")
    sleeper.process.send_signal(signal.SIGCONT)
    Sender(hub, new, "--name", "other", "--upload-rate", "1MiB").report()
    assert taker.names() == ["file", "other"]  # and no part of the old
    assert (taker.folder / "file").read_bytes() == new.read_bytes()


def test_a_sender_that_waits_says_when_its_channel_has_gone(hub, tmp_path):
    _, offers, _ = hub.tail("files", "--json")
    sender = Sender(hub, random_file(tmp_path / "file", 10), "--wait", "5m")
    wait_until(offers.read_text, "the offer")
    hub.ctl("channel", "rm", "files", "--force")
    assert "there is no channel 'files'" in sender.refusal()


def test_a_dead_file_does_not_use_up_the_limit(hub, tmp_path):
    old, _ = versions(tmp_path)
    taker, = receivers(hub, 1)
    sender = Sender(hub, old, "--upload-rate", "1MiB")
    taker.await_part(old, MIB)
    taker.kill()
    sender.process.kill()
    taker, other = receivers(hub, 2)
    assert Sender(hub, random_file(tmp_path / "live", 10)).report()["stored"] == 2
    for each in (taker, other):
        each.end()


def test_a_receiver_warns_of_a_lapse_and_outlasts_its_folder(hub, tmp_path):
    taker = Receiver(hub, tmp_path / "in", "--limit", 2).ready()
    Sender(hub, random_file(tmp_path / "first", 10)).report()
    shutil.rmtree(taker.folder)
    hub.kill_dataplane()
    wait_until(hub.is_ready, "a new data plane")
    Sender(hub, file := random_file(tmp_path / "file", 10)).report()
    taker.ends_with(file)
    assert "a file may have been missed" in taker.said()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_restarted_receiver_finds_its_peers_without_the_sender(hub, tmp_path, how):
    file = random_file(tmp_path / "file", 6 * MIB)
    (first := tmp_path / "first").mkdir()
    (first / "file").write_bytes(file.read_bytes())
    Receiver(hub, first, "--upload-rate", "2MiB").ready()
    second = Receiver(hub, tmp_path / "second", "--limit", 1).ready()
    sender = Sender(hub, file, "--upload-rate", "64KiB")
    second.await_part(file, MIB)
    for each in (sender, second):
        each.process.send_signal(how)
    for each in (sender, second):
        each.process.wait(PATIENCE)
    Receiver(hub, second.folder, "--limit", 1).ends_with(file)


def test_a_receiver_that_is_stopped_short_of_its_limit_fails(hub, tmp_path):
    limited, endless = Receiver(hub, tmp_path / "a", "--limit", 2), Receiver(hub, tmp_path / "b")
    for each, code in ((limited, 1), (endless, 0)):
        each.ready().process.terminate()
        each.end(code)
    assert "interrupted after 0 of 2 files" in limited.said()


@pytest.mark.parametrize("mishap", ["none", "the first stops", "the folder goes"])
def test_two_receivers_take_turns_in_one_folder(hub, tmp_path, mishap):
    file = random_file(tmp_path / "file", 4 * MIB)
    takers = [Receiver(hub, tmp_path / "in", "--limit", 1).ready() for _ in range(2)]
    sender = Sender(hub, file, "--upload-rate", "1MiB")
    takers[0].await_part(file, MIB)
    if mishap == "the first stops":
        locks = Path("/proc/locks").read_text()
        takers.sort(key=lambda each: f" {each.process.pid} " in locks)
        takers.pop().process.terminate()
    elif mishap == "the folder goes":
        shutil.rmtree(takers[0].folder.rename(tmp_path / "old"))
    assert sender.report()["stored"] == 1
    assert (tmp_path / "in/file").read_bytes() == file.read_bytes()
    assert not any(each.process.poll() for each in takers)


@pytest.mark.parametrize("moves_folder", [True, False])
def test_a_copy_of_the_part_does_not_get_the_name(hub, tmp_path, moves_folder):
    file = random_file(tmp_path / "file", 4 * MIB)
    taker, = receivers(hub, 1)
    sender = Sender(hub, file, "--upload-rate", "1MiB")
    taker.await_part(file, MIB)
    if moves_folder:
        shutil.copytree(taker.folder.rename(tmp_path / "old"), taker.folder)
    else:
        part = next(taker.folder.glob(".*.part"))
        os.replace(shutil.copy(part, tmp_path), part)
    taker.ends_with(file)
    assert "has been moved or deleted" in taker.said() and sender.report()["stored"] == 1


@pytest.mark.parametrize("mode", ["wb", "r+b"])
def test_a_part_that_is_emptied_or_written_to_is_fetched_again(hub, tmp_path, mode):
    file = random_file(tmp_path / "file", 4 * MIB)
    taker, = receivers(hub, 1)
    sender = Sender(hub, file, "--upload-rate", "1MiB")
    taker.await_part(file, MIB)
    time.sleep(0.05)  # past a tick of the clock that stamps files
    with next(taker.folder.glob(".*.part")).open(mode) as part:
        part.write(b"damage")
    taker.ends_with(file)
    assert "has been damaged" in taker.said() and sender.report()["stored"] == 1


def test_a_second_try_takes_only_what_is_missing_or_damaged(hub, tmp_path):
    file = random_file(tmp_path / "file", 12 * MIB)
    taker, = receivers(hub, 1)
    sender = Sender(hub, file, "--upload-rate", "4MiB")
    taker.await_part(file, 7 * MIB)
    sender.process.send_signal(signal.SIGINT)
    assert "interrupted" in sender.refusal()
    taker.await_saying("has left, and no other receiver has the rest")
    with next(taker.folder.glob(".*.part")).open("r+b") as part:
        part.write(b"damage")
    assert MIB < Sender(hub, file).report()["uploaded"] < 8 * MIB
    taker.ends_with(file)


def test_corrupt_blocks_are_fetched_again(lan, tmp_path):
    if Path("/proc/self/uid_map").read_text().split()[2] == "1":
        pytest.skip("nftables does not rewrite packets in a user namespace")
    hub, switch = lan
    file = random_file(tmp_path / "file", 4 * MIB)
    good, bad = new_host(switch), new_host(switch)
    # It mends the checksum too, as a faulty router would.
    bad.run("nft add table ip rot ; add chain ip rot in { type filter hook input priority 0 ; } ; "
            "add rule ip rot in meta l4proto udp udp length > 1400 numgen inc mod 100000 == 20 "
            "@ih,4000,32 set 0x12345678 counter")
    takers = []
    for number, host in enumerate((good, bad)):
        with host.entered():
            takers.append(Receiver(hub, tmp_path / f"in{number}", "--limit", 1).ready())
    Sender(hub, file).report()
    for each in takers:
        each.ends_with(file)
    assert "came corrupt, and had to be fetched again" in takers[1].said()


def test_a_file_that_changes_on_the_way_fails_and_appears_nowhere(hub, tmp_path):
    file = random_file(tmp_path / "file", 8 * MIB)
    taker, = receivers(hub, 1)
    sender = Sender(hub, file, "--upload-rate", "2MiB")
    taker.await_part(file, MIB)
    with file.open("r+b") as opened:
        opened.seek(7 * MIB)
        opened.write(b"changed")
    assert f"it has changed on the disk, at or after byte {7 * MIB}" in sender.refusal()
    taker.await_saying("warning: file:")
    assert "file" not in taker.names()


def test_a_file_that_changes_while_its_digests_are_taken_is_not_offered(hub, tmp_path):
    file = tmp_path / "file"
    with file.open("wb", buffering=0) as opened:
        opened.truncate(1024 * MIB)
        sender = Sender(hub, file, "--wait", "1s")
        wait_until(lambda: os.pwrite(opened.fileno(), b"x", 0) and sender.process.poll(), "its end")
    assert "it has changed while it was read" in sender.refusal()


def test_a_full_disk_is_told_at_both_ends_and_spares_the_others(hub, tmp_path, small_disk):
    file = random_file(tmp_path / "file", 3 * MIB)
    cramped = Receiver(hub, small_disk, "--limit", 1).ready()
    roomy, = receivers(hub, 1)
    story = f"cannot reserve {3 * MIB} bytes in {small_disk}: No space left"
    assert story in Sender(hub, file).refusal()
    cramped.end(1)
    assert story in cramped.said() and cramped.names() == []
    roomy.ends_with(file)


def test_blocks_are_marked_as_bulk_and_do_not_flood_a_slow_link(lan, tmp_path):
    hub, switch = lan
    host = new_host(switch)
    host.run("tc qdisc add dev eth0 root tbf rate 10mbit burst 16k latency 50ms")
    marked = "ip dscp cs1 meta priority 0:2"
    host.run("nft add table ip seen ; add chain ip seen out { type filter hook output priority 0 ; "
             f"}} ; add rule ip seen out meta l4proto udp {marked} counter accept ; "
             "add rule ip seen out meta l4proto udp counter")
    taker, = receivers(hub, 1)
    with host.entered():
        sender = Sender(hub, file := random_file(tmp_path / "file", 2 * MIB))
    sender.report()
    taker.ends_with(file)
    rules = json.loads(host.run("nft --json list table ip seen"))["nftables"][-2:]
    bulk, live = (next(each["counter"]["bytes"] for each in rule["rule"]["expr"]
                       if "counter" in each)
                  for rule in rules)
    assert 2 * MIB < bulk < 4 * MIB and 0 < live < 20_000


@needs_etcd
def test_an_offer_crosses_a_cluster(new_cluster, tmp_path):
    cluster = new_cluster()
    cluster.start_chain("abc")
    cluster["a"].ctl("channel", "add", "files", "--schema", "file")
    takers = []
    for name, wanted in (("b", "desk=fx"), ("c", "desk=fx"), ("c", "desk=rates")):
        wait_until(lambda: "files" in cluster[name].ctl("channel", "ls"), "the channel")
        with cluster.switch.machines[cluster.hosts[name]].entered():
            takers.append(Receiver(cluster[name], tmp_path / f"in{len(takers)}", "--limit", 1,
                                   "--attr", wanted).ready())
    file = random_file(tmp_path / "file", 3 * MIB)
    assert Sender(cluster["a"], file, "--attr", "desk=fx", "--receivers", 2).report()["stored"] == 2
    assert takers.pop().names() == []
    for each in takers:
        each.ends_with(file)
