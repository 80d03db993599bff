import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import projects.formats
from analysis.errors import UserError
from analysis.spectra import AxisUnit, Quantity
from projects.formats import ReadOptions, read_files, read_spectra
from projects.formats.jcamp_numbers import ordinates
from tests.files import made
from tests.files.made import FILES, WHITE, X, Y

REFLECTANCE = ReadOptions(Quantity.REFLECTANCE)
REFUSED = {"jcamp/sqzdec1.jdx": "HZ", "spc/s_xy.spc": "time", "omnic_spa/cylohex.spa": "Raman shift"}


@pytest.fixture
def read(tmp_path):
    def read(name, data, options=REFLECTANCE):
        (tmp_path / name).write_bytes(data)
        return read_spectra(tmp_path / name, options)[0]

    return read


def _expected_value(name, point, batch, shared):
    if name == "spc/nir.spc":
        return 1 + point["y"] - np.sqrt(point["y"] ** 2 + 2 * point["y"])
    if name.endswith(("not_working.sed", "OceanOptics_comma.jdx")):
        lines = (shared / "formats" / name).read_text().splitlines()
        if name.endswith(".sed"):
            return point["y"] / next(
                float(line.split()[1]) for line in lines if line.split()[0] == f"{point['x']}"
            )
        start = f"{point['x']}, ".replace(".", ",")
        _, dark, white = (
            float(line.split()[1].replace(",", ".")) for line in lines if line.startswith(start)
        )
        return (point["y"] - dark) / (white - dark)
    return point.get("ratio", point["y"] / (100 if batch.scale == "percent" else 1))


def test_every_real_file_gives_its_values_or_a_true_reason(shared):
    expected = json.loads((shared / "formats/expected.json").read_text())
    del expected["_about"]
    assert len(expected) == len(list(shared.glob("formats/*/*")))
    for name, about in expected.items():
        if name in REFUSED:
            with pytest.raises(UserError, match=f"axis is .*{REFUSED[name]}"):
                read_spectra(shared / "formats" / name, REFLECTANCE)
            continue
        [batch] = read_spectra(shared / "formats" / name, REFLECTANCE)
        axis = batch.spectra.axis
        assert len(batch.spectra) == (1 if "Optics_comma" in name else about["n_spectra"]), name
        assert len(axis) == about["n_points"] - 40 * ("BNL" in name) and axis.unit == about["x_unit"], name
        assert axis.positions[[0, -1]] == pytest.approx([about["x_first"], about["x_last"]], rel=1e-6), name
        assert (batch.scale == "percent") >= ("reflectance %" in about["y_quantity"]), name
        for point in about["y_at"]:
            band = np.abs(axis.positions - point["x"]).argmin()
            assert axis.positions[band] == pytest.approx(point["x"], rel=1e-6), name
            wanted = _expected_value(name, point, batch, shared)
            assert batch.spectra.values[0, band] == pytest.approx(wanted, rel=1e-5), name


def test_real_files_cut_short_are_refused(shared, tmp_path):
    for source in shared.glob("formats/*/*"):
        for share in (0.001, 0.1, 0.5):
            data = source.read_bytes()
            (tmp_path / source.name).write_bytes(data[: int(len(data) * share)])
            assert read_files([tmp_path / source.name], REFLECTANCE).refused, (source.name, share)


def test_the_compressed_numbers_of_a_real_nmr_file(shared):
    text = (shared / "formats/jcamp/sqzdec1.jdx").read_text()
    lines = text.partition("(X++(Y..Y))")[2].partition("##END")[0].splitlines()
    assert list(ordinates(lines, 16384, False)[[0, 4096, 12288, -1]]) == [2259260, 2671798, -1458140, 1505988]


@pytest.mark.parametrize("name", FILES)
def test_made_files_give_their_values(read, name):
    spectra = read(name, FILES[name]).spectra
    assert spectra.values[0] == pytest.approx(Y, abs=2e-5)
    assert spectra.axis.positions == pytest.approx(np.linspace(4000, 600, 40) if name == "plain.0" else X)


@pytest.mark.parametrize(
    "name", [name for name in FILES if name not in ("a.sig", "viewspec.txt", "columns.csv", "bare.dpt")]
)
def test_a_file_that_ends_early_is_refused_by_name(read, name):
    data = FILES[name]
    for size in [*range(0, len(data) - 45, max(1, len(data) // 40))]:
        with pytest.raises(UserError, match=name):
            read(name, data[:size])


@settings(max_examples=600)
@given(
    st.sampled_from(sorted(FILES)),
    st.lists(st.tuples(st.floats(0, 0.999), st.binary(min_size=1, max_size=4)), max_size=4),
)
def test_damaged_files_never_crash_a_reader(tmp_path_factory, name, damage):
    data = bytearray(FILES[name])
    for share, noise in damage:
        at = int(share**2 * len(data))
        data[at : at + len(noise)] = noise
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(data)
    reading = read_files([path], REFLECTANCE)
    assert bool(reading.batches) != bool(reading.refused)
    assert not any(np.isinf(batch.spectra.values).any() for batch in reading.batches)


def test_what_a_file_states_comes_before_the_options(read):
    batch = read("a.jdx", made.jcamp(), ReadOptions(Quantity.REFLECTANCE, AxisUnit.WAVENUMBER))
    assert (batch.spectra.quantity, batch.spectra.axis.unit) == ("absorbance", "nm")
    assert len([note for note in batch.notes if "states" in note]) == 2


def test_asd_has_its_joins_and_time_and_needs_its_white(read):
    batch = read("a.asd", made.asd())
    assert (batch.spectra.axis.joins, batch.labels[0].time) == ((1300, 1700), "2024-01-02T03:04:05")
    for data in (made.asd(white=0 * WHITE), made.asd(version=b"ASD", kind=2)):
        with pytest.raises(UserError, match="no white reference"):
            read("a.asd", data)


def test_opus_takes_the_last_result_or_makes_one(read):
    assert read("a.0", made.opus([(0x100F, Y), (0x100F, Y / 2)])).spectra.values[0] == pytest.approx(Y)
    compact = made.opus([(0x20100F, Y / 2)], prefix=bytes(16))
    assert read("a.0", compact).spectra.values[0] == pytest.approx(Y)
    channels = made.opus([(0x407, Y * WHITE), (0x40B, WHITE)])
    assert read("a.0", channels).spectra.values[0] == pytest.approx(Y)
    assert read("a.0", channels, ReadOptions(Quantity.ABSORBANCE)).spectra.values[0] == pytest.approx(
        -np.log10(Y)
    )
    with pytest.raises(UserError, match="no result spectrum"):
        read("a.0", made.opus([(0x2100F, Y)]))  # A first derivative.


def test_foss_leaves_out_deleted_samples_and_unmeasured_values(read):
    batch = read("a.cal", made.foss(), ReadOptions())
    assert [(label.sample_id, label.values) for label in batch.labels] == [
        ("007", {"N": 1.19}),
        ("8", {"Clay": 20, "N": 2}),
    ]
    assert (batch.spectra.quantity, batch.spectra.axis.joins) == ("absorbance", (X[9],))


@pytest.mark.parametrize(
    "lines",
    [
        ["1 1 2 3 3 2 1 0 -1 -2 -3"],
        ["1+1+2+3+3+2+1+0-1-2-3"],
        ["1 1E0 2e0 0.3E+1 3,2,1", "7 0 -1 -2 -3"],
        ["1ABCCBA@abc"],
        ["1AJJ%jjjjjj"],
        ["1AJT%jX"],
        ["1AJT%j", "5BjW", "10c"],
        ["1ABCTBA", "7@abc"],
    ],
)
def test_each_jcamp_encoding_gives_the_same_numbers(lines):
    assert list(ordinates(lines, 10, False)) == [1, 2, 3, 3, 2, 1, 0, -1, -2, -3]


def test_jcamp_checks_itself_and_reads_concentrations(read):
    for lines, message in [(["1AJJ", "3DJ"], "check fails"), (["1As99999999999"], "more points")]:
        with pytest.raises(UserError, match=message):
            ordinates(lines, 10, False)
    batch = read("a.jdx", made.jcamp(more="##CONCENTRATIONS=(NCU)\n(<C, org>,1.5,%)\n(N,2,g/kg)\n"))
    assert (batch.labels[0].values, batch.units) == ({"C, org": 1.5, "N": 2}, {"C, org": "%", "N": "g/kg"})


def test_other_axes_and_quantities_are_refused_by_what_they_are(read):
    for name, data, message in [
        ("a.spc", made.spc(codes=(5, 2)), "axis is time"),
        ("a.spc", made.spc(codes=(3, 4)), "holds counts"),
        ("a.spa", made.omnic((32, 31)), "axis is Raman shift"),
        ("a.sed", made.sed("Wvl\tRad. (Target)", (WHITE,)), "only Rad"),
        ("photo.asd", b"\x89PNG\r\n\x1a\n" + bytes(600), r"not start as a \.asd file"),
        ("notes.txt", b"Dear Ann,\nhere are the soils.\n", "no spectra"),
    ]:
        with pytest.raises(UserError, match=f"{name}: .*{message}"):
            read(name, data)


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.asd").open("wb") as file:
        file.write(made.asd())
        file.truncate(projects.formats.MAX_INSTRUMENT_FILE_BYTES + 1)
    with pytest.raises(UserError, match=r"huge\.asd: .*500 MB"):
        read_spectra(tmp_path / "huge.asd")


@pytest.mark.parametrize(
    ("names", "pattern", "ids"),
    [
        ("a_1 a_2 b_1 b_2 c_1", None, "a a b b c"),
        ("a00000 a00001 b00000 b00001", None, "a a b b"),
        ("a_rep1 a_rep2", None, "a a"),
        ("soil_1 soil_2 soil_3", None, "soil_1 soil_2 soil_3"),
        ("a_14 a_15 b_16 b_17", None, "a_14 a_15 b_16 b_17"),
        ("a_1 a_2 b_1 b_2", "{id}", "a_1 a_2 b_1 b_2"),
        ("0457_x_1 0457_y_2 other", "{id}_*_{n}", "0457 0457 other"),
    ],
)
def test_replicates_are_grouped_only_where_the_names_prove_it(tmp_path, names, pattern, ids):
    for name in names.split():
        (tmp_path / f"{name}.asd").write_bytes(made.asd())
    reading = read_files([tmp_path / "*.asd"], ReadOptions(replicates=pattern))
    assert [batch.labels[0].sample_id for batch in reading.batches] == ids.split()


def test_known_ids_settle_a_pattern_and_folders_keep_soils_apart(tmp_path):
    for folder, y in (("day1", Y), ("day2", Y / 2)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "s_7.asd").write_bytes(made.asd(y))
    assert read_files([tmp_path / "day1"], known_ids={"s"}).batches[0].labels[0].sample_id == "s"
    assert [batch.labels[0].sample_id for batch in read_files([tmp_path]).batches] == ["day1/s_7", "day2/s_7"]
    with pytest.raises(UserError, match=r"needs \{id\} once"):
        read_files([tmp_path], ReadOptions(replicates="(.*)_1"))
