"""Whatever a publisher served before, one good download leaves what a fresh import of it would."""

from random import Random

import pytest

from publishers import FILES, PAGED, TOKEN, Publishers, serving, status
from revisions import revise, write

STEPS = 5
EVIDENCE = """
    SELECT concat_ws(' ', source, "cveID", "dateAdded") FROM "Kev"
    UNION SELECT concat_ws(' ', e.source, "exploitId", "cveId", category, "originalUrl", "datePublished")
          FROM "Exploit" e LEFT JOIN "ExploitCVE" ON uuid = "exploitUuid"
    UNION SELECT concat_ws(' ', "snortId", disabled, "cveId") FROM "SnortRule" JOIN "SnortRuleCVE" ON uuid = "snortRuleUuid"
    UNION SELECT e::text FROM kevctl_epss e
    UNION SELECT "cveId" || "count7dAvg" FROM "ShadowserverExploitedVulnerability"
    UNION SELECT m::text FROM "MsrcAdvisory" m
    UNION SELECT t::text FROM "ShadowserverTimeSeries" t
    UNION SELECT o::text FROM kevctl_observation o WHERE source <> 'withdrawn'
    UNION SELECT "cveId" || url FROM "CVEMetadataReferences"
    UNION SELECT "cveId" FROM "CVEMetadata" WHERE state = 'REJECTED' ORDER BY 1"""


def cut_at(share):
    return lambda request: request.reply(
        200, (request.whole or b"")[: int(len(request.whole or b"") * share)]
    )


def misbehave(random, publishers):
    for kind in [*FILES, *PAGED]:
        faults = [
            [cut_at(random.random())],
            [serving(b"<html>Down</html>")],
            [status(500)] * 4,
            [status(304)],
        ]
        good_answers = [None] * random.randrange(3) * (kind in PAGED)
        publishers.faults[kind] = (
            good_answers + random.choice(faults) if random.random() < 0.4 else []
        )


@pytest.mark.parametrize("seed", range(4))
def test_one_good_download_mends_all(empty, new_database, tmp_path, seed):
    random, history = Random(seed), []

    def bad_revision(_):
        """The latest or a repeat of an earlier one, whole or cut after some record."""
        records = random.choice([history[-1], random.choice(history)])
        return random.choice([records, records, records[: random.randrange(2, len(records))]])

    good = revise(random, STEPS, impossible_dates=False)
    good = write(tmp_path / "good", lambda _: good)
    publishers = Publishers(good, page_size=7)
    empty.settings = publishers.settings | {"VULNCHECK_API_TOKEN": TOKEN}
    for step in range(STEPS):
        history.append(revise(random, step, impossible_dates=step % 2 == seed % 2))
        publishers.publish(write(tmp_path / str(step), bad_revision))
        misbehave(random, publishers)
        empty.json("feeds", "sync", status=(0, 3))

    publishers.publish(good)
    publishers.faults.clear()
    empty.json("feeds", "sync")
    publishers.shutdown()
    fresh = new_database()
    fresh.json("migrate")
    fresh.json("import", "--dir", good)
    assert empty.sql(EVIDENCE) == fresh.sql(EVIDENCE) and len(fresh.sql(EVIDENCE)) > 140
