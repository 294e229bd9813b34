"""KEV Watch, as an analyst relies on it."""

import csv
import re

import feedparser
from playwright.sync_api import expect

from browser import press
from harness import SAMPLE_LIST, cve

PAGES = [
    "/",
    "/changes",
    "/statistics",
    "/status",
    "/method",
    f"/cve/{cve(1)}",
    f"/why?cve={cve(6)}",
]


def test_an_entry_answers_on_a_phone_s_first_screen(page):
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(f"/cve/{cve(1)}")
    for text in ("By Shadowserver", "Last seen", "Update to 4.2.1 or later"):
        expect(page.locator(".answers").get_by_text(text)).to_be_in_viewport()
    for name, address in [("Advisory", "vendor.example"), ("CVE record", "cve.org")]:
        expect(page.get_by_role("link", name=name, exact=True)).to_have_attribute(
            "href", re.compile(address)
        )
    expect(page.locator(".strip rect")).to_have_count(8)
    expect(page.locator("main")).to_contain_text("Fixed in 4.2.1")
    expect(page.locator(".facts")).to_contain_text("EPSS")


def test_years_of_attacks_from_thousands_of_addresses_are_summed_up(site):
    site.db.sql(
        f"""INSERT INTO "CrowdSecSighting" (uuid, "cveId", ip, "createdAt")
            SELECT n, '{cve(1)}', '2001:db8::' || n, 1 FROM generate_series(1, 6000) n;
            INSERT INTO "ShadowserverTimeSeries" ("cveId", day)
            SELECT '{cve(1)}', 1577836800 + n * 86400 FROM generate_series(0, 365) n"""
    )
    text = site.get(f"/cve/{cve(1)}").text
    assert "Attacks from at least 5000 addresses" in text
    assert "2020-01-01 to 2020-12-31: 366 days" in text
    evidence = site.get(f"/v2/vuln/{cve(1)}/kev").json()["evidence"]
    assert max(one["measured"] or 0 for one in evidence) >= 6000


def test_an_authority_s_instruction_stands_in_for_a_missing_fix(site):
    site.db.sql("""UPDATE "Kev" SET "requiredAction" = 'Apply updates.' WHERE source = 'CISA'""")
    assert "CISA says" not in site.get(f"/why?cve={cve(5)}").text
    site.db.sql(
        'TRUNCATE "CVEAffected" CASCADE; DELETE FROM "CVEDescription"; DELETE FROM kevctl_supplement'
    )
    assert "CISA says: <bdi>Apply updates." in site.get(f"/why?cve={cve(5)}").text


def test_only_a_recent_attack_is_emphasised_and_it_is_an_order(page, site):
    site.db.sql('UPDATE "MsrcAdvisory" SET "releaseDate" = extract(epoch FROM now())')
    site.db.json("kev", "run", "--force")
    page.goto("/?sort=seen")
    expect(page.locator("td.id").first).to_have_text(cve(2))
    for number, marks in ((2, 1), (3, 0)):
        expect(page.locator("tr", has_text=cve(number)).locator(".recent")).to_have_count(marks)


def test_dates_and_suppressions_are_told_truly(site):
    site.db.json("kev", "suppress", cve(5), "--why", "A test.")
    assert "Known to be exploited, and listed by CISA" in site.get(f"/why?cve={cve(5)}").text
    text = site.get(f"/why?cve={cve(6)}").text
    assert "flaw disclosed" in text and "First artefact from Metasploit" not in text


def test_every_page_says_when_the_run_or_an_imported_list_is_stale(site):
    def noticed(words):
        return {words in site.get(path).text for path in PAGES}

    assert noticed("may be out of date") == {False}
    site.db.sql("""UPDATE "Kev" SET "fetchedAt" = "fetchedAt" - 400 * 86400 WHERE source = 'CISA';
                   UPDATE kevctl_feed_status SET refreshed_at = now() - interval '400 days' WHERE kind = 'cisa'""")
    assert noticed("list is stale") == {True} and site.get("/health").status_code == 503
    site.db.json("health", status=1)
    site.db.sql("UPDATE kevctl_run SET started_at = started_at - interval '27 hours'")
    assert noticed("The catalogue is stale") == {True}


def test_the_atom_feed_has_a_whole_run_with_the_newest_evidence_first(site):
    site.db.sql(
        """INSERT INTO "MsrcAdvisory" SELECT 'CVE-2020-' || n, true, 1600000000 + n * 86400 FROM generate_series(1000, 1299) n"""
    )
    site.db.json("kev", "run", "--force")
    feed = feedparser.parse(site.get("/feed.atom").content)
    assert not feed.bozo and len(feed.entries) == 306
    assert {link.rel: link.href for link in feed.feed.links}["self"] == f"{site.url}/feed.atom"
    assert feed.entries[-1].link == f"{site.url}/cve/CVE-2020-1000"


def test_ids_are_found_however_they_are_pasted(page):
    spelled = cve(1).replace("-", "\u2011")
    for query in (
        f"q={spelled}",
        f"q={cve(1)}.",
        f"q={cve(1)[4:]}",
        f"q={cve(1)}&reason=yara_rule",
    ):
        page.goto(f"/?{query}")
        expect(page.locator("tbody tr")).to_contain_text(["Exploited"])
        expect(page.locator("main")).not_to_contain_text("not listed?")
    page.goto(f"/why?cve={cve(1)[4:]}")
    page.wait_for_url(f"/cve/{cve(1)}")
    page.goto("/?offset=500")
    expect(page.locator("td.id")).to_have_count(len(SAMPLE_LIST))
    page.get_by_label("Search the catalogue").fill(
        f"{cve(6)}, {'words ' * 3000} ({cve(5)}) and {cve(1)}."
    )
    press(page, "Enter")
    expect(page.get_by_role("status")).to_contain_text("Of 3 ids, 2 are known to be exploited")


def test_a_vendor_is_a_link_and_downloads_follow_the_filters(page, site):
    page.goto("/")
    page.get_by_role("link", name="Anvil Networks").click()
    expect(page.locator("td.id")).to_have_text([cve(1)])
    addresses = page.locator(".downloads a").evaluate_all(
        "all => all.map(a => a.getAttribute('href'))"
    )
    for text in (site.get(address).text for address in addresses):
        assert cve(1) in text and cve(2) not in text
    page.goto("/?reason=misp_sighting&reason=yara_rule&all=true")
    text = site.get(page.get_by_role("link", name="CSV", exact=True).get_attribute("href")).text
    assert [row["cveId"] for row in csv.DictReader(text.splitlines())] == [cve(9)]


def test_the_ticks_match_the_list_after_back_and_the_panel_stays_open(page):
    page.goto("/")
    page.get_by_text("Filter by evidence").click()
    for name in ("CIRCL", "Vendor report"):
        with page.expect_navigation():
            page.get_by_label(name).check()
    page.go_back()
    expect(page.locator(".choice :checked")).to_have_count(1)
    with page.expect_navigation():
        page.get_by_label("CIRCL").uncheck()
    expect(page.get_by_label("CIRCL")).to_be_focused()


def test_pages_use_plain_words_and_the_method_follows_the_policy(page, site, tmp_path):
    policy = tmp_path / "policy.toml"
    policy.write_text("[thresholds]\nsustained_days = 5\n")
    site.db.sql("""INSERT INTO "YaraRuleCVE" VALUES ('y', %s)""", cve(1))
    site.db.json("kev", "run", "--mode", "backfill", "--policy", policy)
    for path in [*PAGES, "/why", "/why?cve=nonsense"]:
        page.goto(path)
        assert not re.search(
            r"\w+_(sighting|rule)|Listed\s+Listed|`|median of", page.inner_text("main")
        ), path
    page.goto("/method")
    expect(page.locator("main")).to_contain_text("on 5 or more days")
