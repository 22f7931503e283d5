from tests.factories import EXAMPLES

BENCH, TAKE = EXAMPLES / "bench.yaml", EXAMPLES / "pick_place.csv"


def listed(showhand, *options):
    return [each["name"] for each in showhand.json("demos", *options)["demonstrations"]]


def test_a_demonstration_is_edited_found_deleted_and_restored(showhand):
    showhand.up()
    (first,) = showhand.json("import", TAKE)["demonstrations"]
    showhand("demos", "relabel", "pick_place", "--task", "Tidy", "--tag", "good", "--mark", "0=take", "--mark", "2=put")
    showhand("demos", "trim", first["id"], "--end", "4")
    assert [each["name"] for each in showhand.json("demos", "split", first["id"])["demonstrations"]] == ["take", "put"]
    showhand("demos", "merge", "put", "take", "--name", "reversed")
    assert "mark at 0.00 s: put" in showhand("demos", "show", "reversed").stdout
    assert listed(showhand, "--task", "tidy", "list", "--tag", "good", "--limit", "2") == ["reversed", "put"]
    assert listed(showhand, "--until", "2020-01-01") == []
    showhand("demos", "revert", "pick_place@1")
    versions = showhand.json("demos", "history", "pick_place")["demonstrations"]
    assert [each["change"] for each in versions] == ["reverted", "trimmed to 0-4 s", "relabelled", ""]
    assert "leave out the version" in showhand.error("demos", "delete", "pick_place@2")
    assert "only --json" in showhand.error("demos", "--task", "other", "delete", "put")
    showhand("demos", "delete", "take", "put", "put")
    assert (listed(showhand), listed(showhand, "--bin")) == (["reversed", "pick_place"], ["put", "take"])
    showhand("demos", "restore", "put")
    assert "either ids or --all" in showhand.error("demos", "purge")
    assert len(showhand.json("demos", "purge", "--all")["purged"]) == 1
    assert (listed(showhand), listed(showhand, "--bin")) == (["reversed", "put", "pick_place"], [])


def test_a_backup_carries_skills_and_runs_to_another_data_folder(showhand):
    showhand.up()
    (shown,) = showhand.json("import", TAKE)["demonstrations"]
    pick, place = [showhand.json("learn", "pick_place")["skills"] for _ in range(2)][1]
    run = showhand.json("run", "held(block)", "--scene", BENCH, "--skill", f"{pick['id']}@1")
    assert "no skill has the id" in showhand.error("skills", "delete", shown["id"])
    showhand("skills", "delete", place["id"])
    showhand("backup", "lab.backup")
    assert showhand.json("restore", "lab.backup") == {"counts": {}, "damaged": [], "present": 6, "different": []}
    other = showhand.beside("other")
    assert other("restore", "lab.backup").stdout == "restored 2 demonstrations, 1 plan, 1 run, 2 skills\n"
    other.up()
    assert [each["version"] for each in other.json("skills", "history", pick["id"])["skills"]] == [2, 1]
    assert f"version 2, from {shown['id']}@1" in other("skills", "--from", "pick_place").stdout
    assert [each["id"] for each in other.json("skills", "--bin")["skills"]] == [place["id"]]
    assert [each["id"] for each in other.json("runs", "--skill", pick["id"])["runs"]] == [run["id"]]
    assert f"skills: {pick['id']}@1" in other("runs", "show", run["id"]).stdout
