"""The pages, in a real Chromium."""

from playwright.sync_api import expect

from browser import look, press, sign_in
from harness import cve

HOSTILE = '"><img src=x onerror=alert(1)><script>alert(1)</script>'
PHONE_WIDTH = 320
# Wider than any real font, so that the result does not depend on which are installed.
WIDEN_THE_FONT = """all => all.forEach(one => {
    one.style.fontFamily = "monospace";
    one.style.letterSpacing = "0.3em";
    if (one.tagName == "DETAILS") one.open = true;
})"""


def test_an_analyst_browses_filters_and_asks_why(page):
    page.goto("/")
    ids = page.locator("td.id")
    expect(ids).to_have_count(6)
    expect(page.locator("main")).not_to_contain_text("CVSS")
    page.get_by_text("Filter by evidence").click()
    with page.expect_navigation():
        page.get_by_label("CIRCL").check()
    with page.expect_navigation():
        page.get_by_label("Order").select_option("cve")
    expect(ids).to_have_text([cve(4), cve(8), cve(9)])
    page.get_by_label("Search the catalogue").fill("9000004")
    press(page, "Enter")
    press(page, "j", "Enter")
    expect(page.locator(".verdict")).to_contain_text("CrowdSec and CIRCL")
    expect(page.locator(".timeline")).to_contain_text("First evidence from CrowdSec")

    page.get_by_placeholder("Why is this not listed?").fill(cve(6).lower())
    press(page, "Enter")
    expect(page.locator("main")).to_contain_text("CrowdSec saw 2 addresses; 3 are needed.")


def test_a_reviewer_decides_with_the_keyboard_and_mints_after_a_collision(page, site):
    taken = ["XPL-2026-7", "--title", "T", "--description", "D", "--yes"]
    site.db.json("review", "mint", "exploitdb:990005", *taken)
    sign_in(page)
    press(page, "j", "Enter")
    expect(page.locator("mark")).to_contain_text(cve(6))
    look(page)
    press(page, "1")
    expect(page.get_by_role("status").first).to_contain_text(f"is linked to {cve(6)}")

    page.keyboard.press("m")
    page.keyboard.type("XPL-2026-007")
    expect(page.locator("#availability")).to_contain_text("The next free sequence is 8")
    page.keyboard.press("Backspace")
    page.keyboard.type("8")
    expect(page.locator("#availability")).to_have_text("XPL-2026-008 is free.")
    page.get_by_label("Description").fill("A made-up flaw.")
    page.get_by_label("cannot be taken back").check()
    page.get_by_role("button", name="Mint").click()
    expect(page.locator("main")).to_contain_text("Nothing here is waiting")
    item = site.db.json("review", "show", "exploitdb:990004")
    assert (item["links"][0]["id"], item["reviewedBy"]) == ("XPL-2026-008", "reviewer")


def test_a_refused_attach_keeps_what_was_typed_and_a_link_can_be_undone(page, site):
    sign_in(page)
    press(page, "j", "Enter")
    page.keyboard.press("a")
    page.keyboard.type(f"{cve(6)}, CVE-2020-9999")
    press(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("no source holds CVE-2020-9999")
    expect(page.get_by_label("Advisory ids")).to_have_value(f"{cve(6)}, CVE-2020-9999")
    page.get_by_label("Advisory ids").fill(cve(6))
    press(page, "Enter")
    page.locator(".notice a").click()
    page.get_by_label("Why it is wrong").fill("Another bug.")
    page.get_by_role("button", name="Unlink").click()
    expect(page.locator("s")).to_have_text(cve(6))
    expect(page.locator("main")).to_contain_text("Reason: Another bug.")
    look(page)
    press(page, "d", "Enter")
    press(page, "q")
    page.get_by_text("Dismiss all 2").click()
    page.get_by_label("To confirm").fill("2")
    page.get_by_role("button", name="Dismiss 2").click()
    page.get_by_text("Nothing here is waiting").wait_for()
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("/")
    page.goto("/admin/resolve")
    expect(page.locator("h1")).to_have_text("Sign in to review")
    assert site.db.json("review", "list")["total"] == 0


def test_hostile_text_stays_text_and_no_page_overflows_a_phone(page, site):
    item = site.db.json("review", "show", "exploitdb:990003")
    site.aws.client("s3").put_object(Bucket=site.bucket, Key=item["s3Key"], Body=f"</pre>{HOSTILE}")
    site.db.sql(
        """UPDATE "Exploit" SET title = %s, "originalUrl" = 'javascript:alert(1)'""", HOSTILE
    )
    site.db.sql('UPDATE "Kev" SET "vulnerabilityName" = %s, product = %s', HOSTILE, "x" * 300)
    site.db.json("kev", "suppress", cve(2), "--why", HOSTILE)
    sign_in(page)
    page.set_viewport_size({"width": PHONE_WIDTH, "height": 700})
    hostile = ["/", f"/cve/{cve(1)}", f"/why?cve={cve(2)}", "/changes", "/admin/resolve"]
    for path in ["/statistics", "/status", "/method", *hostile, f"/admin/resolve/{item['uuid']}"]:
        page.goto(path)
        assert (HOSTILE in page.inner_text("main")) == (
            path not in ("/statistics", "/status", "/method")
        ), path
        expect(page.locator("main img, main script, [href^='javascript']")).to_have_count(0)
        assert page.locator("html").evaluate("page => page.scrollWidth") <= PHONE_WIDTH, path
        page.locator("body *").evaluate_all(WIDEN_THE_FONT)
        assert page.locator("html").evaluate("page => page.scrollWidth") <= PHONE_WIDTH, path
    expect(page.locator("pre")).to_have_text(f"</pre>{HOSTILE}")
