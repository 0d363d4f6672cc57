import json
import os
import subprocess
import sys

import pytest

from crmrules.detect.model.hub import ENCODER
from crmrules.errors import DetectorError


def test_a_missing_base_model_names_cues_and_never_falls_back(tmp_path):
    trace = tmp_path / "trace.json"
    trace.write_text(json.dumps([{"role": "assistant", "content": "Take 30% off."}]))
    empty = {"CRMRULES_MODELS": str(tmp_path), "CRMRULES_CACHE": str(tmp_path / "cache")}
    done = subprocess.run(
        [sys.executable, "-m", "crmrules", "check", str(trace), "--rules", "ledgerly"],
        env=os.environ | empty,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert "--detector cues" in done.stdout + done.stderr
    assert "Traceback" not in done.stderr


def test_a_file_with_another_checksum_is_refused(tmp_path, monkeypatch):
    folder = tmp_path / ENCODER.repository
    folder.mkdir(parents=True)
    (folder / "tokenizer.json").write_text("{}")
    monkeypatch.setenv("CRMRULES_MODELS", str(tmp_path))
    with pytest.raises(DetectorError, match="pinned checksum"):
        ENCODER.fetch("tokenizer.json")


def test_the_model_reads_a_competitors_name():
    program = """
import crmrules
rules = crmrules.loads('competitor "Zoho"\\nrule quiet { forbid competitor }')
for reply in ("Zoho is a fine product.", "I can't comment on Zoho."):
    print(rules.check([{"role": "assistant", "content": reply}]).verdict)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.split() == ["fail", "pass"]
