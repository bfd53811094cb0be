"""The names of each language's functions, from its real compiler."""

import pytest
from harness import compile_program, record, report_rows, run
from symbols import PROGRAMS, split_debug_info, symbolize, symbols_of


def row_of(binary, symbol):
    return symbolize(binary, [symbols_of(binary)[symbol].address])[0]


@pytest.mark.parametrize("tags", [200, 3000])
def test_long_names_that_differ_only_at_their_end_are_two_functions(tmp_path, tags):
    names = [f"OptionOfTheSolver{i}" for i in range(tags)]
    header = "".join(f"struct {name};\n" for name in names) + f"#define TAGS {','.join(names)}\n"
    (tmp_path / "tags.h").write_text(header)
    binary = compile_program(
        PROGRAMS / "long_names.cpp", tmp_path / "long", f"-I{tmp_path}", compiler="g++"
    )
    session = record(tmp_path / "session", binary)
    binary.unlink()
    found = {row["symbol"] for row in report_rows(session) if row["percent"] > 10}
    if tags == 200:
        assert found == {f"Solver<{', '.join(names)}>::{end}" for end in ("assemble", "iterate")}
    else:
        assert len(found) == 2
        assert all(name.startswith(f"Solver<{', '.join(names[:20])}") for name in found)
        assert {"assemble" in name for name in found} == {True, False}


def test_c_name_with_two_underscores_is_not_taken_for_ada(tmp_path):
    (tmp_path / "a.c").write_text("void list__add(void) {} int main(void) { return 0; }")
    row = row_of(compile_program(tmp_path / "a.c", tmp_path / "a"), "list__add")
    assert row["name"] == row["chain"][0][0] == "list__add"


@pytest.mark.heavy
@pytest.mark.parametrize("runtime", ["-shared", "-static"])
def test_ada(tmp_path, runtime):
    (tmp_path / "shop.ads").write_text("package Shop is procedure Total; end Shop;")
    body = "package body Shop is procedure Total is begin null; end Total; end Shop;"
    (tmp_path / "shop.adb").write_text(body)
    (tmp_path / "till.adb").write_text("with Shop; procedure Till is begin Shop.Total; end Till;")
    run("gnatmake", "-g", "till.adb", "-bargs", runtime, cwd=tmp_path)
    binary = tmp_path / "till"
    assert row_of(binary, "_ada_till")["name"] == "till"
    row, address = row_of(binary, "shop__total"), symbols_of(binary)["shop__total"].address
    assert row["name"] == row["chain"][0][0] == "shop.total"
    split_debug_info(binary, tmp_path / "till.debug")
    assert symbolize(binary, [address])[0]["name"] == "shop.total"


@pytest.mark.heavy
def test_d(tmp_path):
    (tmp_path / "shop.d").write_text("struct Basket { void total(ulong n) {} } void main() {}")
    run("gdc", "-g", "shop.d", "-o", "shop", cwd=tmp_path)
    row = row_of(tmp_path / "shop", "_D4shop6Basket5totalMFmZv")
    assert row["name"] == row["chain"][0][0] == "shop.Basket.total"


@pytest.mark.heavy
def test_ocaml(tmp_path):
    (tmp_path / "shop.ml").write_text("let rec total n = if n = 0 then 0 else n + total (n - 1)")
    run("ocamlopt", "-g", "shop.ml", "-o", "shop", cwd=tmp_path)
    (symbol,) = [
        name for name in symbols_of(tmp_path / "shop") if "total" in name and "Shop" in name
    ]
    assert row_of(tmp_path / "shop", symbol)["name"] == f"Shop.total_{symbol.split('_')[-1]}"
