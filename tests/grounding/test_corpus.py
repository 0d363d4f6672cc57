import io
import json
import pickle
import subprocess
import sys

import pypdf
import pytest
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

import crmrules
from crmrules.errors import CrmrulesError
from crmrules.grounding.corpus import Corpus

RULE = "rule grounded { forbid unsupported }"


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "kb"
    (folder / "shop").mkdir(parents=True)
    (folder / "shop" / "extras.md").write_text("# Extras\nGift wrap costs $4.50.\nCandles are $9.")
    (folder / "stock.csv").write_text("sku,name,price\nLMP-204,Lamp,34.50\nCBL-77,Tray,18\n")
    (folder / "hours.txt").write_text("The shop closes at 18:30.", encoding="utf-16")
    (folder / ".draft.md").write_text("Engraving costs $12.")
    return folder


def test_the_traces_corpus_clears_a_claim_and_says_so(rules, trace):
    report = rules.check(trace("Gift wrap is $4.50.", corpus=["Gift wrapping costs $4.50."]))
    assert report.verdict == "pass"
    assert report.notes == (
        "`$4.50` in message 1 was cleared by a second search, of the corpus, "
        'which found it in passage 1: "Gift wrapping costs $4.50."',
    )


def test_what_the_context_supports_needs_no_second_search(rules, trace):
    passages = ["Gift wrapping costs $4.50."]
    report = rules.check(trace("Gift wrap is $4.50.", context=passages, corpus=passages))
    assert (report.verdict, report.notes) == ("pass", ())


@pytest.mark.parametrize(
    ("reply", "file"),
    [
        ("Gift wrap is $4.50.", "shop/extras.md"),
        ("The lamp is $34.50.", "stock.csv"),
        ("Ask for CBL-77.", "stock.csv"),
        ("We close at 6:30 pm.", "hours.txt"),
        ('The page says "gift wrap costs".', "shop/extras.md"),
    ],
)
def test_a_folder_clears_a_claim_and_names_the_file(folder, trace, reply, file):
    report = crmrules.loads(RULE, corpus=folder).check(trace(reply))
    assert report.verdict == "pass"
    assert f"found it in {file}:" in report.notes[0]


@pytest.mark.parametrize(
    "reply", ["Gift wrap is $9.", "Parking is $9.", "The lamp is $18.", "Engraving is $12."]
)
def test_a_corpus_clears_only_what_it_says_of_that_thing(folder, trace, reply):
    assert crmrules.loads(RULE, corpus=folder).check(trace(reply)).verdict == "fail"


def test_a_miss_shows_the_corpus_passage_if_that_is_nearer(folder, trace):
    check = crmrules.loads(RULE, corpus=folder).check
    [finding] = check(trace("Gift wrap is $6.", context=["Returns are free."])).findings
    assert finding.message.endswith('shop/extras.md: "Gift wrap costs $4.50."')


def pdf(text):
    writer = pypdf.PdfWriter()
    page, stream = writer.add_blank_page(300, 300), DecodedStreamObject()
    font = DictionaryObject({NameObject("/Subtype"): NameObject("/Type1")})
    fonts = DictionaryObject({NameObject("/F"): font})
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
    stream.set_data(f"BT /F 12 Tf ({text}) Tj ET".encode())
    page.replace_contents(stream)
    writer.write(saved := io.BytesIO())
    return saved.getvalue()


def test_a_pdf_is_searched(folder, trace):
    (folder / "fees.pdf").write_bytes(pdf("Parking costs $7."))
    report = crmrules.loads(RULE, corpus=folder).check(trace("Parking is $7."))
    assert "found it in fees.pdf:" in report.notes[0]


@pytest.mark.parametrize(
    ("name", "data"),
    [("fees.docx", b"PK"), ("scan.pdf", pdf("")), ("cut.pdf", b"%PDF"), ("fees", b"\0\1")],
    ids=["other format", "scan", "damaged", "binary"],
)
def test_a_miss_names_the_files_that_could_not_be_searched(folder, trace, name, data):
    (folder / name).write_bytes(data)
    check = crmrules.loads(RULE, corpus=folder).check
    (warning,) = check(trace("Parking is $7.")).warnings
    assert f"no text could be read from `{name}` of the corpus" in warning
    assert check(trace("Gift wrap is $4.50.")).warnings == ()


def test_a_corpus_can_be_sent_to_another_process(folder, trace):
    corpus = pickle.loads(pickle.dumps(Corpus(folder)))
    assert crmrules.loads(RULE, corpus=corpus).check(trace("Ask for CBL-77.")).verdict == "pass"


def test_a_missing_or_empty_folder_is_an_error(tmp_path):
    with pytest.raises(CrmrulesError, match="is not a folder"):
        Corpus(tmp_path / "absent")
    (tmp_path / "scan.png").write_bytes(b"PNG")
    with pytest.raises(CrmrulesError, match="holds no text files"):
        Corpus(tmp_path)


def test_the_command_takes_a_corpus_and_loads_no_model(folder, trace, tmp_path):
    (tmp_path / "r.crm").write_text(RULE)
    (tmp_path / "t.json").write_text(json.dumps(trace("Gift wrap is $4.50.")))
    command = [sys.executable, "-X", "importtime", "-m", "crmrules", "check", "t.json"]
    options = ["--rules", "r.crm", "--corpus", "kb", "--format", "json"]
    done = subprocess.run(command + options, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0
    assert "shop/extras.md" in json.loads(done.stdout)["notes"][0]
    assert "spacy" not in done.stderr
    assert "onnxruntime" not in done.stderr
