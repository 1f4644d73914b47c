"""Users' own schemas, and the native channels that carry them."""
import signal

import pytest

from rig import network, programs
from rig.waiting import wait_until

BOOK = """
module md {
  enum Side { BUY, SELL };
  struct Level { @decimal(4) int64 price; uint32 size; };
  struct Book { @key string symbol; Side side; @optional Level best; sequence<Level> depth; };
};
"""


@pytest.fixture
def idl(tmp_path):
    def write(text, name="md.idl"):
        file = tmp_path / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(text)
        return file

    return write


def own_schemas(appliance):
    return [each["name"] for each in appliance.json("schema", "ls") if not each["built_in"]]


def test_a_schema_outlasts_its_file_and_a_restart(appliance, idl):
    file = idl(BOOK)
    for _ in range(2):
        assert appliance.json("schema", "add", file) == ["md::Level", "md::Book"]
    file.unlink()
    appliance.ctl("schema", "rm", "md::Level")
    before = appliance.json("schema", "show", "md::Book")
    appliance.stop()
    assert own_schemas(appliance.start()) == ["md::Book"]
    assert appliance.json("schema", "show", "md::Book") == before

    assert (before["keys"], before["framing"]) == (["symbol"], "native")
    assert b"md::Book" in bytes.fromhex(before["description"])
    assert list(map(str.split, appliance.ctl("schema", "show", "md::Book").splitlines()))[1:] == [
        ["symbol", "string", "-", "0", "no", "-", "-"],
        ["side", "enum", "4", "0", "no", "BUY,SELL", "-"],
        ["best.price", "decimal", "8", "4", "yes", "-", "-"],
        ["best.size", "unsigned", "4", "0", "yes", "-", "-"],
        ["depth[].price", "decimal", "8", "4", "no", "-", "-"],
        ["depth[].size", "unsigned", "4", "0", "no", "-", "-"],
    ]


def test_includes_and_macros_are_settled_by_penctl(appliance, idl):
    folder = idl("struct Base { long n; };", "elsewhere/base.idl").parent
    file = idl('#include "base.idl"\n#ifdef MORE\nstruct More : Base { long m; };\n#endif\n')
    assert "md.idl:1:" in appliance.refusal("schema", "add", file)
    assert appliance.json("schema", "add", file, "-I", folder) == ["Base"]
    assert appliance.json("schema", "add", file, f"-I{folder}", "-DMORE") == ["Base", "More"]
    assert appliance.json("schema", "show", "More")["bases"] == ["Base"]


def test_what_is_skipped_or_refused_is_placed_in_the_users_file(appliance, idl):
    idl("// nothing\n" * 9, "first.idl")
    bad = '#include "first.idl"\nstruct Bad { any value; };\n'
    assert "md.idl:2:18" in appliance.refusal("schema", "add", idl(bad))
    assert own_schemas(appliance) == []

    finished = appliance.run("schema", "add", idl(bad + "@glossy struct Good { long n; };"))
    assert programs.output_of(finished) == ""
    assert "md.idl:2:18" in finished.stderr and "glossy" in finished.stderr
    assert own_schemas(appliance) == ["Good"]

    finished = appliance.run("schema", "add", idl("interface Pump { void push(); };"))
    assert finished.returncode == 0 and "no struct" in finished.stderr


def test_a_channel_holds_its_schema_still(appliance, idl):
    appliance.ctl("schema", "add", idl(BOOK))
    appliance.ctl("channel", "add", "books", "--schema", "md::Book")
    changed = idl(BOOK.replace("uint32", "uint16") + "struct Other { long n; };")
    assert "field 'best.size'" in appliance.refusal("schema", "add", changed)
    assert "channel 'books'" in appliance.refusal("schema", "rm", "md::Book")
    assert own_schemas(appliance) == ["md::Book", "md::Level"]

    appliance.ctl("channel", "rm", "books")
    appliance.ctl("schema", "add", changed)
    assert "Other" in own_schemas(appliance)


def test_a_native_channel_tells_where_it_is_and_passes_its_framing_on(appliance, idl):
    def is_listening():
        address = appliance.json("channel", "show", "books")["address"]
        if address:
            with pytest.raises(OSError, match="in use"):
                network.bound_socket(address)
        return address

    appliance.ctl("schema", "add", idl(BOOK))
    appliance.ctl("channel", "add", "books", "--schema", "md::Book")
    assert is_listening()
    [channel] = appliance.json("channel", "ls")
    assert (channel["framing"], channel["host"], channel["listen"]) == ("native", "127.0.0.1", [])

    add = ["sub", "add", "desk", "--channel", "books", "--to", network.new_address()]
    assert "'books' is native" in appliance.refusal(*add, "--framing", "moldudp64")
    assert "did you mean" in appliance.refusal(*add, "--filter", "best.prise > 1")
    appliance.ctl(*add, "--filter", "side == md::SELL")
    [subscription], [stream] = appliance.json("sub", "ls"), appliance.json("stream", "ls")
    assert subscription["framing"] == "native"
    assert subscription["recovery"] == stream["recovery"] is not None

    appliance.stop(signal.SIGKILL)
    appliance.start()
    assert is_listening() == channel["address"]
    appliance.kill_dataplane()
    wait_until(lambda: appliance.is_ready() and is_listening(), "the channel to start again")
