"""Files, through libpenstock's Python package."""
import pytest

from rig.files import MIB, random_file
from rig.python import penstock
from rig.waiting import PATIENCE


@pytest.fixture
def client(appliance):
    appliance.ctl("channel", "add", "files", "--schema", "file")
    return penstock.Appliance(appliance.socket, timeout=PATIENCE)


def test_a_file_comes_with_its_attributes_and_progress(client, tmp_path):
    file = random_file(tmp_path / "close.bin", 2 * MIB)
    with client.receiver("files", tmp_path / "in", attributes={"day": 3}) as receiver:
        assert receiver.receive(0) is None
        with client.sender("files", file, name="é", attributes={"day": 3, "a": "b=c"}) as sender:
            assert sender.wait(PATIENCE)
            progress = sender.progress
            assert progress == penstock.SendProgress(
                False, 2 * MIB, 2 * MIB, progress.uploaded, 0, 1)
        assert receiver.receive(PATIENCE) == penstock.File(
            tmp_path / "in/é", 2 * MIB, {"day": "3", "a": "b=c"})
        assert receiver.progress.files == 0 and receiver.linger(PATIENCE)
    assert (tmp_path / "in/é").read_bytes() == file.read_bytes()


def test_one_files_failure_does_not_end_the_receiver(client, appliance, tmp_path):
    (tmp_path / "in/taken").mkdir(parents=True)
    file = random_file(tmp_path / "taken", 10)
    with client.receiver("files", tmp_path / "in") as receiver:
        with client.sender("files", file) as sender:
            with pytest.raises(penstock.Unavailable, match="taken is a folder"):
                receiver.receive(PATIENCE)
            with pytest.raises(penstock.Unavailable, match="it reached 0 of 1 receivers"):
                sender.wait(PATIENCE)
        with client.sender("files", file, name="free"):
            assert receiver.receive(PATIENCE).path.name == "free"
        appliance.ctl("channel", "rm", "files", "--force")
        with pytest.raises(penstock.Error, match="files") as ending:
            receiver.receive(PATIENCE)
        assert not isinstance(ending.value, penstock.Unavailable)


@pytest.mark.parametrize("options, message", [
    ({"attributes": {"a": "b;c=d"}}, "semicolon"),
    ({"receivers": -1}, "whole number"),
    ({"multicast": "group"}, "group"),
])
def test_mistakes_are_named(client, tmp_path, options, message):
    with pytest.raises(penstock.Error, match=message):
        client.sender("files", random_file(tmp_path / "file", 1), **options)
