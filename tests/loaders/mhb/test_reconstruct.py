import hashlib
import json
import shutil
import unicodedata

import numpy as np
import pytest
import soundfile

import earmark
from earmark.loaders.mhb.store import Store
from earmark.loaders.source import Source
from tests.support import commands, sources
from tests.support.data import mhb_record, tone, write, write_jsonl


@pytest.fixture
def root(tmp_path):
    return tmp_path / "mhb"


def rebuild(root, task, source, rows, **options):
    write_jsonl(root / "meta_data.jsonl", rows)
    return earmark.reconstruct(task, source, root, **options)


def trace(number, length, detail="ZNE", **facts):
    return mhb_record("Iquique", f"t{number}", f"I/raw_input/{number}.npy", length, 3, detail=detail, **facts)


def sound(task, number, length, rate=200, **facts):
    return mhb_record(task, f"s{number}", f"S/raw_input/{number}.wav", length, rate=rate, **facts)


def samples(root, number):
    return soundfile.read(root / f"S/raw_input/{number}.wav")[0].tolist()


@pytest.mark.parametrize("dimension_order", ["CW", "WC"])
def test_iquique_by_bucket_plain_and_original_name(root, tmp_path, dimension_order):
    traces = sources.seisbench(tmp_path / "source" / "iquique", dimension_order=dimension_order, component_order="ENZ")
    names = ["event_0", *list(traces)[1:]]
    rebuild(
        root,
        "iquique",
        tmp_path / "source",
        [trace(n, t.shape[1], trace_name=names[n]) for n, t in enumerate(traces.values())],
    )
    for number, stored in enumerate(traces.values()):
        assert np.load(root / f"I/raw_input/{number}.npy").tobytes() == stored[::-1].tobytes()


def test_iquique_refuses_what_two_readings_would_give_differently(root, tmp_path):
    sources.seisbench(tmp_path, "_a", component_order="ENZ", seed=1)
    name, stored = next(iter(sources.seisbench(tmp_path, "_b", component_order="ENZ", seed=2).items()))
    with pytest.raises(earmark.InputError, match="cannot be placed in one chunk"):
        rebuild(root, "Iquique", tmp_path, [trace(0, 40, trace_name=name)])
    rows = [trace(0, 40, detail=(), trace_name=name, source_depth_km=20)]
    with pytest.raises(earmark.InputError, match="--component-order ZNE"):
        rebuild(root, "Iquique", tmp_path, rows)
    rebuild(root, "Iquique", tmp_path, rows, component_order="stored")
    assert np.load(root / "I/raw_input/0.npy").tobytes() == stored.tobytes()


def test_one_report_lists_all_that_is_missing_and_the_rest_is_kept(root, tmp_path, cli):
    sources.seisbench(tmp_path / "source")
    rows = [trace(0, 30, trace_name="plain"), trace(1, 30, trace_name="gone"), trace(2, 99, trace_name="plain")]
    write_jsonl(root / "meta_data.jsonl", rows)
    outcome = cli("reconstruct", "Iquique", tmp_path / "source", "--data", root)
    assert outcome.status == 2 and all(
        part in outcome.err for part in ("2 of 3", "t1: the trace 'gone'", "t2: the rebuilt")
    )
    assert [path.name for path in (root / "I/raw_input").iterdir()] == ["0.npy"]
    assert rebuild(root, "Iquique", tmp_path / "source", rows[:1])["kept"] == 1


def test_yaseen_from_folders_and_archives_and_not_from_empty_files(root, tmp_path):
    source, content = (
        tmp_path / "source",
        {name: tone(rate=8000, hertz=50 * n) for n, name in enumerate(["AS", "MR"], 1)},
    )
    write(source / unicodedata.normalize("NFD", "AS_New_3주기") / "New_AS_001.wav", content["AS"])
    write(source / "__MACOSX" / "New_AS_001.wav", b"litter")
    write(source / "MR_New_3??" / "New_MR_002.wav", b"")
    rows = [
        sound("Yaseen", 0, 1600, 8000, file="AS_New_3주기/New_AS_001.wav"),
        {**sound("Yaseen", 1, 1600, 8000), "id": "Yaseen_MR_002"},
    ]
    with pytest.raises(earmark.InputError, match=r"New_MR_002.wav is empty, as p7zip"):
        rebuild(root, "Yaseen", source, rows)
    sources.stored_rar(source / "MR_New_3주기.rar", {"MR_New_3주기\\New_MR_002.wav": content["MR"]})
    assert rebuild(root, "Yaseen", source, rows)["written"] == 1
    assert [(root / f"S/raw_input/{n}.wav").read_bytes() for n in (0, 1)] == list(content.values())


def test_a_rar_cannot_reach_outside(root, tmp_path):
    archive = sources.stored_rar(tmp_path / "N.rar", {"..\\New_N_001.wav": tone()})
    with pytest.raises(earmark.InputError, match="leaves the data folder"):
        rebuild(root, "Yaseen", archive, [sound("Yaseen", 0, 3200, 16_000, file="New_N_001.wav")])


@pytest.mark.parametrize("base", [0, 1])
@pytest.mark.parametrize("is_split", [False, True])
def test_shipsear_windows_and_the_trawler_excerpt(root, tmp_path, base, is_split):
    source = tmp_path / "source"
    tug = sources.recording(source / ("Tugboat_31__a_Pasa.wav" if is_split else "31__a_Pasa.wav"), 50)
    trawler = sources.recording(
        source / ("Trawler_28__b_test.wav" if is_split else "28__b.wav"), 38 if is_split else 163, seed=1
    )
    rows = [
        sound("ShipsEar", 0, 6000, ori_file_path="test/Tugboat_31__a_Pasa.wav", seg_index=base + 1),
        sound("ShipsEar", 1, 4000, ori_file_path="test/Tugboat_31__a_Pasa.wav", seg_index=base + 2),
        sound("ShipsEar", 2, 6000, ori_file_path="test/Trawler_28__b_test.wav", seg_index=base),
    ]
    rebuild(root, "ShipsEar", source, rows)
    assert [samples(root, n) for n in range(3)] == [
        tug[3000:9000].tolist(),
        tug[6000:].tolist(),
        trawler[-7600:-1600].tolist(),
    ]
    assert soundfile.info(root / "S/raw_input/0.wav").subtype == "PCM_24"


def test_shipsear_will_not_guess_where_counting_starts(root, tmp_path):
    stored = sources.recording(tmp_path / "source" / "7__a.wav", 90)
    rows = [sound("ShipsEar", 0, 6000, ori_file_path="Passengers_7__a.wav", seg_index=1)]
    with pytest.raises(earmark.InputError, match="--index-base 0"):
        rebuild(root, "ShipsEar", tmp_path / "source", rows)
    rebuild(root, "ShipsEar", tmp_path / "source", rows, index_base=1)
    assert samples(root, 0) == stored[:6000].tolist()


def test_deepship_from_segments_or_recordings(root, tmp_path):
    source = tmp_path / "source"
    segment = sources.recording(source / "DeepShip_test/Tanker/20170822-133/172736.wav/00027.wav", 3, subtype="FLOAT")
    whole = sources.recording(source / "Tug/20171203a-40/40.wav", 12, subtype="FLOAT", seed=1)
    rows = [
        sound("DeepShip", 0, 600, ori_file_path="DeepShip_test/Tanker/20170822-133/172736.wav/00027.wav"),
        sound("DeepShip", 1, 600, path_in_split="Tug/20171203a-40/40.wav/00006.wav"),
        sound("DeepShip", 2, 600, recording="DeepShip/Tug/20171203a-40/40.wav", seg_index=1),
    ]
    with pytest.raises(earmark.InputError, match="--segment-hop 1"):
        rebuild(root, "DeepShip", source, rows)
    rebuild(root, "DeepShip", source, rows, segment_hop=3)
    assert [samples(root, n) for n in range(3)] == [
        segment.tolist(),
        whole[1200:1800].tolist(),
        whole[600:1200].tolist(),
    ]


def test_a_users_own_hook(root, tmp_path):
    earmark.register_hook("Mine", lambda source, rows: lambda row: np.arange(row["input_ts"]["length"]))
    rebuild(root, "Mine", tmp_path, [mhb_record("Mine", "a", "M/a.npy", 4)])
    assert np.load(root / "M/a.npy").tolist() == [0, 1, 2, 3]


def test_a_link_cannot_carry_files_out_of_the_root(root, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    root.mkdir()
    (root / "I").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(earmark.InputError, match="through a link"):
        rebuild(root, "Iquique", tmp_path, [trace(0, 30, trace_name="plain")])


def test_iquique_equals_seisbenchs_own_reader(conformance, root):
    source = conformance / "mhb" / "iquique_seisbench"
    expected = json.loads((source / "expected.json").read_text())
    rebuild(
        root,
        "Iquique",
        source,
        [trace(n, facts["shape"][1], trace_name=name) for n, (name, facts) in enumerate(expected.items())],
    )
    for number, facts in enumerate(expected.values()):
        array = np.load(root / f"I/raw_input/{number}.npy")
        assert {
            "shape": list(array.shape),
            "dtype": str(array.dtype),
            "sha256": hashlib.sha256(array.tobytes()).hexdigest(),
        } == facts


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_yaseen_from_the_real_archive(conformance, root, tmp_path, locale):
    if not shutil.which("unar"):
        pytest.skip("unar is not installed")
    archive = next((conformance / "mhb").glob("*.rar"))
    commands.succeeds("unar", "-quiet", "-output-directory", tmp_path / "plain", archive)
    files = sorted((tmp_path / "plain").rglob("*.wav"))
    write_jsonl(
        root / "meta_data.jsonl",
        [sound("Yaseen", n, soundfile.info(p).frames, 8000, file=p.name) for n, p in enumerate(files)],
    )
    assert commands.earmark("reconstruct", "Yaseen", archive.parent, "--data", root, LC_ALL=locale).status == 0
    assert [(root / f"S/raw_input/{n}.wav").read_bytes() for n in range(200)] == [path.read_bytes() for path in files]
    result = earmark.run("mhb", "random", tmp_path / "run", config="Yaseen", data_dir=root)
    assert (result["n"], result["failed"]) == (200, 0)


def test_deepship_equals_slices_of_the_real_recordings(conformance, root):
    source, cuts = (
        conformance / "mhb" / "deepship",
        [("Tanker", "20161106-50", 50, 6), ("Passengership", "20160806-30", 30, 2)],
    )
    rows = [
        sound("DeepShip", n, 96_000, 32_000, file=f"{k}/{f}/{r}.wav/{s:05d}.wav") for n, (k, f, r, s) in enumerate(cuts)
    ]
    rebuild(root, "DeepShip", source, rows)
    for number, (kind, _, recording, second) in enumerate(cuts):
        assert (
            samples(root, number)
            == soundfile.read(source / kind / f"{recording}.wav", 96_000, 32_000 * second)[0].tolist()
        )


def test_the_folder_for_rebuilt_files_does_not_depend_on_our_own_fields():
    plain, reworded = Store(Source(sample=True)), Store(Source(sample=True))
    for row in reworded.rows:
        row["prompt"] += " Be brief."
    assert plain.rebuilt_root("Iquique") == reworded.rebuilt_root("Iquique") != plain.rebuilt_root("Yaseen")


@pytest.fixture
def two_tasks(root, tmp_path):
    sources.seisbench(tmp_path / "Iquique")
    for name in ("AS", "MR"):
        write(tmp_path / name / f"New_{name}_001.wav", tone(0.1, 8000))
    hearts = [sound("Yaseen", n, 800, 8000, file=f"New_{name}_001.wav") for n, name in enumerate(("AS", "MR"))]
    write_jsonl(root / "meta_data.jsonl", [trace(0, 30, trace_name="plain"), *hearts])


def test_several_tasks_and_several_sources_of_one_task(two_tasks, root, tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = ("Yaseen", "AS", "MR", "Iquique", "Iquique", "--data", root, "--component-order", "ZNE")
    said = [line.partition(" and")[0] for line in cli("reconstruct", *words).out.splitlines()]
    assert said == ["Yaseen: 2 files written", "Iquique: 1 file written"]


def test_one_bad_source_does_not_stop_the_other_tasks(two_tasks, root, tmp_path):
    given = {"Yaseen": tmp_path / "AS", "Iquique": tmp_path / "Iquique"}
    with pytest.raises(earmark.InputError, match=r"(?s)Yaseen: 1 of 2.*Iquique is complete"):
        earmark.reconstruct(given, data_dir=root)
    done = earmark.reconstruct({**given, "Yaseen": tmp_path / "MR"}, data_dir=root)
    assert (done["written"], done["kept"]) == (1, 2)


def test_an_option_that_no_hook_takes_is_refused(two_tasks, root, tmp_path):
    with pytest.raises(earmark.InputError, match="does not take index_base"):
        earmark.reconstruct({"Yaseen": tmp_path / "AS", "Iquique": tmp_path / "Iquique"}, data_dir=root, index_base=1)
