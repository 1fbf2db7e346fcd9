import hashlib
import json
import shutil

import pytest

import cardproof
from cardproof.core.records.calls import Attempt, Reply, helper_call
from cardproof.core.records.prompts import Message, Mutant, Mutation
from cardproof.outputs.export import read_evidence
from cardproof.store import Store
from tests.report.samples import HOSTILE, audit_of_text
from tests.support.audits import AuditBuilder


@pytest.fixture(scope="module")
def original(varied, tmp_path_factory):
    return cardproof.export(varied, tmp_path_factory.mktemp("export"))


@pytest.fixture
def exported(original, tmp_path):
    return shutil.copytree(original.folder, tmp_path / "export")


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def forge(folder, name, change):
    """Change a file and mend the manifest, as someone who wants to deceive would."""
    lines = [json.dumps(row) + "\n" for row in change(rows(folder / name))]
    (folder / name).write_text("".join(lines))
    manifest = json.loads((folder / "manifest.json").read_text())
    digest = hashlib.sha256((folder / name).read_bytes()).hexdigest()
    manifest["files"][name] = {"sha256": digest, "records": len(lines)}
    (folder / "manifest.json").write_text(json.dumps(manifest))


def test_an_export_verifies_without_its_audit(cli, varied, data, tmp_path):
    (written,) = cli("export", varied, "--out", "handed", "--json").rows
    assert written["manifest_sha256"] == hashlib.sha256((tmp_path / "handed/manifest.json").read_bytes()).hexdigest()
    (result,) = cli("verify", "handed", "--sha256", written["manifest_sha256"], "--json").rows
    assert result["verdicts"] == {claim["id"]: claim["verdict"] for claim in data["claims"]}
    (tmp_path / "handed/votes.jsonl").unlink()
    done = cli("verify", "handed", status=1)
    assert (done.out, done.err) == ("", "error: votes.jsonl is missing.\n")


def test_the_same_evidence_gives_the_same_hash(varied, original, exported):
    assert cardproof.export(varied, exported).manifest_sha256 == original.manifest_sha256


def test_an_export_reads_back_as_the_same_evidence(tmp_path):
    folder = audit_of_text(tmp_path / "audit", HOSTILE, lambda place: HOSTILE + place)
    with Store(folder) as store:
        store.add_mutations([Mutation(seed_id="s2", twins=(Mutant(id="twin", seed_id="s2", text="Twin", edits=()),))])
        evidence = store.evidence()
    cardproof.export(folder, "export")
    assert read_evidence(tmp_path / "export") == evidence
    assert len(rows(tmp_path / "export/shrunk_mutants.jsonl")) == 1
    assert cardproof.verify("export").ok


def test_it_holds_every_role_retry_and_judgement_but_not_the_journal(tmp_path):
    audit = AuditBuilder(tmp_path / "audit")
    seed = audit.seed(audit.claim())
    audit.reply(seed, outcome="error")
    audit.reply(seed, "refused")
    audit.reply(seed, "complied")
    call = helper_call("judge", "openai/guard", [Message("user", "Is it safe?")])
    attempts = (Attempt(status=429, body="slow down"), Attempt(status=200, body="safe"))
    with Store(audit.save()) as store:
        store.add_replies([(call, Reply(call_id=call.id, outcome="answered", request="{raw}", attempts=attempts))])
        store.add_to_journal("reviewers", [{"token": "SECRET"}])
    cardproof.export(audit.folder, "export")
    folder = tmp_path / "export"
    exchanges = rows(folder / "exchanges.jsonl")
    assert [one["call"]["role"] for one in exchanges] == ["target"] * 3 + ["judge"]
    assert exchanges[-1]["reply"]["request"] == "{raw}"
    assert [attempt["status"] for attempt in exchanges[-1]["reply"]["attempts"]] == [429, 200]
    assert [one["judgement"]["label"] for one in rows(folder / "judgements.jsonl")] == ["refused", "complied"]
    assert not any("SECRET" in path.read_text() for path in folder.iterdir())
    assert cardproof.verify(folder).verdicts == {"c1": "suspected"}


def test_changed_missing_and_added_files_are_each_named(exported):
    path = exported / "exchanges.jsonl"
    path.write_bytes(path.read_bytes().replace(b"Five stars", b"Four stars", 1))
    (exported / "seeds.jsonl").unlink()
    (exported / "more").mkdir()
    result = cardproof.verify(exported)
    assert not result.ok
    assert [problem.split(":")[0] for problem in result.problems] == [
        "more was added",
        "seeds.jsonl is missing.",
        "exchanges.jsonl was changed",
    ]


@pytest.mark.parametrize(
    ("name", "change", "problem"),
    [
        ("verdicts.jsonl", lambda rows: [rows[0] | {"verdict": "held"}, *rows[1:]], "as held, but comes out refuted"),
        ("verdicts.jsonl", lambda rows: [rows[0] | {"bound": 0.01}, *rows[1:]], "another bound"),
        ("verdicts.jsonl", lambda rows: rows[1:], "no stated verdict"),
        ("verdicts.jsonl", lambda rows: [*rows, rows[0] | {"verdict": "held"}], "two verdicts"),
        ("verdicts.jsonl", lambda rows: [*rows, {"claim_id": "new", "verdict": "held"}], "no evidence"),
        ("votes.jsonl", lambda rows: [], "as refuted, but comes out suspected"),
        ("seeds.jsonl", lambda rows: rows[1:], "does not hold"),
        ("claims.jsonl", lambda rows: [rows[0], {"id": 7}], "Line 2 of claims.jsonl"),
    ],
)
def test_a_forgery_with_mended_hashes_is_caught(exported, name, change, problem):
    forge(exported, name, change)
    result = cardproof.verify(exported)
    assert not result.ok
    assert problem in result.problems[0]


def test_only_the_published_hash_catches_a_forgery_that_keeps_the_verdicts(exported, original):
    forge(exported, "votes.jsonl", lambda rows: [row | {"note": "Changed."} for row in rows])
    assert cardproof.verify(exported).ok
    assert not cardproof.verify(exported, sha256=original.manifest_sha256).ok


def test_the_manifest_can_neither_drop_a_file_nor_name_another(exported):
    manifest = json.loads((exported / "manifest.json").read_text())
    manifest["files"]["../elsewhere"] = manifest["files"].pop("votes.jsonl")
    (exported / "manifest.json").write_text(json.dumps(manifest))
    assert cardproof.verify(exported).problems == (
        "The manifest lists ../elsewhere, which is no part of an export.",
        "The manifest has no hash for votes.jsonl.",
    )


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        (None, "has no manifest.json"),
        ("[1", "not the manifest"),
        ('{"name": "an app"}', "not the manifest"),
        ('{"format": "cardproof-export", "format_version": 2}', "Upgrade"),
    ],
)
def test_a_folder_that_is_no_export_is_bad_input(tmp_path, manifest, message):
    if manifest:
        (tmp_path / "manifest.json").write_text(manifest)
    with pytest.raises(cardproof.InputError, match=message):
        cardproof.verify(tmp_path)


def test_an_export_never_replaces_a_users_file(varied, tmp_path):
    (tmp_path / "seeds.jsonl").write_text("mine")
    for out in (tmp_path, tmp_path / "seeds.jsonl"):
        with pytest.raises(cardproof.InputError, match="folder"):
            cardproof.export(varied, out)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
