import pytest


@pytest.mark.parametrize(("errors", "is_known"), [("0, 0", False), ("1, 0", True)])
def test_the_pages_do_not_count_faults_that_cannot_be_seen(declare, own_cache, home, ok, errors, is_known):
    declare(protocol="cgarena", command=f"""echo '{{"ranks": [0, 1], "errors": [{errors}]}}'""")
    for name in "ab":
        (home / f"{name}.sh").write_text(name)
    ok("tournament", "contest", "a.sh", "b.sh", "--games", 4)
    ok("report", "-o", "report.html")
    text = (home / "report.html").read_text()
    assert [part in text for part in ("faults: not known", "not known</td>", "not known</span>")] == [
        not is_known
    ] * 3
