"""penctl schema gen, which needs no appliance. tests/schemas/idl compiles what it writes."""
from rig import programs


def gen(*arguments):
    return programs.run("penctl", "schema", "gen", *arguments)


def test_writes_either_language_with_includes_and_macros(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/venue.idl").write_text("typedef char Venue[WIDTH];")
    idl = tmp_path / "md.idl"
    idl.write_text("#include <venue.idl>\nmodule md { @topic struct Quote { Venue venue; }; };")
    options = ["-I", tmp_path / "lib", "-DWIDTH=4"]

    finished = gen(idl, *options)
    assert "struct Quote {\n  char venue[4]{};" in programs.output_of(finished)
    assert finished.stderr == f"note: {idl}:2:13: skipped the unknown annotation @topic\n"

    assert programs.output_of(gen(*options, idl, "--lang", "c", "--out", tmp_path / "md.h")) == ""
    assert "md_Quote_type" in (tmp_path / "md.h").read_text()


def test_a_refusal_leaves_files_as_they_were(tmp_path):
    idl, out = tmp_path / "md.idl", tmp_path / "md.h"
    out.write_text("earlier")
    idl.write_text("struct Quote {\n  Money price;\n};")
    finished = gen(idl, "--out", out)
    assert finished.returncode == 1
    assert "md.idl:2:3: unknown type 'Money'" in finished.stderr
    assert out.read_text() == "earlier"

    idl.write_text("struct Quote {};")
    assert "is the IDL file itself" in gen(idl, "--out", idl).stderr
    assert idl.read_text() == "struct Quote {};"
    assert "cannot write" in gen(idl, "--out", tmp_path / "missing/md.h").stderr
    assert "c or c++" in programs.wrong_usage_of(gen(idl, "--lang", "go"))
