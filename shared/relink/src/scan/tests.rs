//! Every body here is made up.

use advisory::Year;
use proptest::prelude::*;

use super::*;

const NOW: Year = Year(2027);

fn linked(body: impl AsRef<[u8]>) -> Vec<String> {
    let scan = scan(body.as_ref());
    match scan.declared(NOW) {
        Declared::Cves(found) => found.into_iter().map(|one| one.id.clone()).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn every_listed_spelling_gets_its_action() {
    let table = include_str!("../../../../tests/fixtures/spellings.tsv");
    let rows: Vec<Vec<&str>> = table.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    assert_eq!(rows.len(), 62);
    for row in rows {
        let scan = scan(format!("A made-up exploit\n{}\nexit(0)\n", row[0]).as_bytes());
        let mut ids: Vec<&str> = scan.identifiers(NOW).map(|found| found.id.as_str()).collect();
        ids.sort_unstable();
        let action = match scan.declared(NOW) {
            Declared::Cves(found) if found.len() == ids.len() => "link",
            _ if ids.is_empty() => "ignore",
            _ => "review",
        };
        assert_eq!((ids.join(";").as_str(), action), (row[1], row[2]), "{}", row[0]);
    }
}

#[test]
fn other_labels_declare_even_beside_another_cve() {
    for line in [
        "[+] CVE           : CVE-2020-1234",
        "// CVE ID(s): CVE-2020-1234 (Authentication Bypass)",
        "REM CVE No.: 2020-1234",
        "| CVE | CVE-2020-1234 |",
        "CVE\tCVE-2020-1234",
        "CVE - CVE-2020-1234",
        "# CVE-ID CVE-2020-1234",
        "3. CVE Identifier:CVE-2020-1234",
        "Assigned CVE: CVE-2020-1234 - Acme Gate overflow",
        "<!-- CVE#: CVE-2020-1234 -->",
        "[CVE] CVE-2020-1234",
        "CVE: [CVE-2020-1234](https://nvd.example/vuln?id=CVE-2020-1234)",
        "CVE: CVE-2020-1234 (ZSL-2020-5512), 2019-2020",
        "  'CVE' => 'CVE-2020-1234',",
        "        %w[CVE 2020-1234],",
        "{'type': 'cve', 'ref': '2020-1234'},",
        "'References' => [['URL', 'http://example.org/'], ['CVE', '2020-1234']], # the advisory",
    ] {
        assert_eq!(
            linked(format!("Unlike CVE-2011-9999, this works.\r\n{line}\r\n")),
            ["CVE-2020-1234"],
            "{line}"
        );
    }
}

#[test]
fn doubt_of_any_kind_is_left_to_a_reviewer() {
    for body in [
        "CVE: CVE-2020-1234 ?",
        "# CVE: N/A\n# Related, but not the same bug:\n#   - CVE-2020-1234",
        "# CVE: N/A\n\nCVE-2020-1234",
        "Earlier work\nin this area:\n=====\n * CVE-2020-1234",
        "This is a cousin of\nCVE-2020-1234",
        "Similar bugs:\n  - CVE: CVE-2020-1234",
        "# CVE: CVE-2020-1234 isn't this bug",
        "# CVE: CVE-2020-1234 (patch bypassed)",
        "# CVE: CVE-2020-1234 (Patch Bypassed)",
        "# CVE: CVE-2020-1234 - its fix missed this overflow",
        "# CVE: CVE-2020-1234 (otro fallo)",
        "['CVE', '2020-1234'], # not sure",
        "CVE: N/A (bypass of CVE-2020-1234)",
        "CVE: none, CVE-2020-1234",
        "CVE: CVE-2020-1234 (not sure)",
        "CVE: CVE-2020-1234 (bypass)",
        "CVE: CVE-2020-1234 or CVE-2020-1235",
        "CVE: CVE-2020-1235 is caused by CVE-2020-1234",
        "Previous CVE: CVE-2020-1234",
        "Not a CVE: CVE-2020-1234",
        "CVE-2020-1234: an older flaw in the same parser",
        "CVE-2020-1234?",
        "cve = 'CVE-2020-1234'",
        "    \"CVE-2020-1234\",",
        "cve_2020_1234()",
        "CVE-2020-1234\nCVE-2020-1235",
        "CVE-2020-1234\nIt resembles CVE-2011-9999.",
        "=begin\n['CVE', '2020-1234']\n=end",
    ] {
        assert!(linked(body).is_empty(), "{body}");
        assert!(
            scan(body.as_bytes()).found.iter().any(|found| found.id == "CVE-2020-1234"),
            "{body}"
        );
    }
}

#[test]
fn an_id_alone_under_a_plain_heading_or_title_is_declared() {
    for above in [
        "CVE Reference:\n======",
        "References:",
        "Acme Gate overflow",
        "Patch: none",
        "Exploit for",
    ] {
        assert_eq!(linked(format!("{above}\nCVE-2020-1234\n")), ["CVE-2020-1234"], "{above}");
    }
}

#[test]
fn ten_declared_cves_link_and_eleven_do_not() {
    let body =
        |count| (1000..1000 + count).map(|n| format!("CVE: CVE-2020-{n}\n")).collect::<String>();
    assert_eq!(linked(body(10)).len(), 10);
    for count in [11, 500] {
        assert_eq!(scan(body(count).as_bytes()).declared(NOW), Declared::TooMany);
    }
}

#[test]
fn a_declaration_is_found_after_any_number_of_mentions_and_bad_bytes() {
    let mut body: Vec<u8> =
        (1000..3000).flat_map(|n| format!("see CVE-2019-{n}\r").into_bytes()).collect();
    body.extend(b"\xff\x00\xfe\n# CVE: CVE-2020-1234 \xe9\x00\n");
    let scan = scan(&body);
    assert_eq!(
        (scan.found[0].line_number, scan.found[0].line.as_str()),
        (2002, "# CVE: CVE-2020-1234 \u{FFFD}\u{FFFD}")
    );
    assert_eq!(linked(&body), ["CVE-2020-1234"]);
}

#[test]
fn only_one_plain_exploit_db_line_declares_an_entry() {
    let is_entry =
        |body: &str| matches!(scan(body.as_bytes()).declared(NOW), Declared::ExploitDbEntry(_));
    assert!(is_entry("# EDB-ID: 4321\nSee EDB-1234."));
    assert!(!is_entry("EDB-ID: 4321 is similar"));
    assert!(!is_entry("EDB-ID: 4321\nEDB-ID: 4322"));
    assert!(!is_entry("EDB-ID: 4321\nlike CVE-2020-1234 and CVE-2020-1235"));
}

const PIECES: &str = r"(?i)(cve|can|edb-id|related|https://x/|\[|\]|'|,|[ :#?_.=-]|\n|2020|1234|20201|\u{2013}|\u{200b}|\PC)";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..Default::default() })]

    #[test]
    fn no_id_is_invented(pieces in prop::collection::vec(PIECES, 0..30)) {
        let body = pieces.concat();
        let plain = advisory::plain_characters(&body);
        for found in scan(body.as_bytes()).found.iter().filter(|found| found.is_cve()) {
            let (year, sequence) = found.id["CVE-".len()..].split_once('-').unwrap();
            prop_assert!(plain.contains(year) && plain.split(|c: char| !c.is_ascii_digit()).any(|digits| digits == sequence));
        }
    }

    #[test]
    fn no_other_line_undoes_a_declaration(pieces in prop::collection::vec(PIECES, 0..30), noise: Vec<u8>) {
        let body = [pieces.concat().as_bytes(), b"\n", &noise, b"\nTitle\n# CVE: CVE-2021-7777\n"].concat();
        prop_assert!(linked(body).contains(&"CVE-2021-7777".to_owned()));
    }
}
