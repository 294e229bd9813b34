//! Every sentence here is made up, after a kind that real records have.

use advisory::Year;
use chrono::DateTime;
use proptest::{prelude::*, sample::select};

use super::*;

const ASSERTIONS: [(&str, &str); 28] = [
    ("Acme is aware that CVE-2026-1000 has been exploited in the wild in limited attacks.", ""),
    ("This vulnerability was exploited in the wild in May 2021 by an unknown actor.", "2021-05-01"),
    ("This is being actively exploited in the wild, so users should update.", ""),
    ("Anvil allows code execution and has been exploited in the wild.", ""),
    (
        "Anvil 2007 does not check lengths, which allows code execution, as exploited in the wild in May 2025.",
        "2025-05-01",
    ),
    (
        "Anvil crashes, as demonstrated in the wild on 17 August 2019, a different flaw than CVE-2019-9999.",
        "2019-08-17",
    ),
    (
        "Anvil overflows, as demonstrated by a long name, and exploited in the wild in July and August 2012.",
        "2012-07-01",
    ),
    ("Anvil has a blank password, as exploited by the Tinwhistle worm.", ""),
    ("It needs no sign-in.This was exploited in the wild in 2017 through 2022.", "2017-01-01"),
    (
        "NOTE: this is exploited in the wild in June 2023; exploitation can occur over HTTP.",
        "2023-06-01",
    ),
    ("This issue is known to be exploited in the wild.", ""),
    ("This vulnerability is being actively exploited.", ""),
    ("CVE-2026-1000 has been exploited in the wild since at least 2021.", "2021-01-01"),
    ("In January 2018, attackers actively exploited this vulnerability in the wild.", "2018-01-01"),
    (
        "Acme is aware of a report that this issue may have been exploited against Anvil before 15.7.1..",
        "",
    ),
    ("There are indications that this issue may be under limited, targeted exploitation.", ""),
    ("We have had reports of attacks in the wild abusing this flaw.", ""),
    (
        "Acme has observed this vulnerability being exploited in the wild as of 2025-10-14 at 04:45:53 UTC.",
        "2025-10-14",
    ),
    (
        "On August 28, 2020, the Acme Response Team (ART) became aware of attempted exploitation of this vulnerability.",
        "2020-08-28",
    ),
    (
        "Acme is aware of a growing number of attacks that leverage the exploitation of this vulnerability.",
        "",
    ),
    ("Acme is aware of limited active exploitation of this issue.", ""),
    ("Acme has confirmed that this vulnerability has been exploited.", ""),
    ("Acme is aware that an exploit for CVE-2026-1000 exists in the wild.", ""),
    ("An exploit built on this vulnerability has been discovered in the wild.", ""),
    ("This vulnerability has already been exploited by attackers, and we have reports of it.", ""),
    ("Exploitation of this vulnerability has been observed in the wild.", ""),
    ("Actively used in the wild.", ""),
    ("Exploit found in-the-wild.", ""),
];

const NOT_ASSERTIONS: [&str; 35] = [
    "This leads to a crash, as seen in the wild with broken firmware.",
    "This has not been reported by any vendor or customer as exploited in the wild.",
    "It comes of an incomplete fix for CVE-2025-9999, as exploited in the wild in May 2025.",
    "There is no evidence that Acme Inc. Anvil is known to be exploited in the wild.",
    "Exploited in the wild\n\nNo.",
    "The fix for CVE-2025-9999 was incomplete. That was an overflow. It is known to be exploited in the wild.",
    "This issue is exploited in the wild only if it is chained.",
    "Acme is not aware of any public announcements or malicious use of this vulnerability.",
    "Neither Acme nor its partner is aware of exploitation in the wild.",
    "We are unaware of this issue being exploited in the wild.",
    "We haven’t seen attacks in the wild abusing this flaw.",
    "We are aware of no exploitation in the wild.",
    "There is no evidence that this vulnerability has been exploited in the wild.",
    "This vulnerability is not known to be exploited in the wild.",
    "It is unknown whether this issue was exploited in the wild.",
    "Acme has not marked it as exploited in the wild.",
    "Exploited in the wild: No",
    "Was this issue exploited in the wild?",
    "If this vulnerability is exploited in the wild, data is lost.",
    "Some of these could have been exploited to run code.",
    "This issue may have been exploited.",
    "The value is seldom controlled, making active exploitation unlikely.",
    "A flaw was found in Wildfly, and is exploited by sending a long header.",
    "This vulnerability is exploited by sending a crafted packet.",
    "This happened in the wild, due to a bug in the driver.",
    "Acme is aware that proof-of-concept exploit code exists in the wild.",
    "Acme is aware of public announcements about this vulnerability.",
    "The original vulnerability was being exploited in the wild.",
    "This bypasses the fix for CVE-2025-9999, which is known to be exploited in the wild.",
    "This is a variant of CVE-2025-9999. It was exploited in the wild.",
    "Acme is aware that an exploit for CVE-2025-9999 exists in the wild.",
    "It can be chained with CVE-2025-9999 (CVE-2025-9999 as exploited in the wild in 2025).",
    "Anvil loads a library, as exploited by a Trojan horse made-up.dll.",
    "Anvil overflows, as exploited in March 2024 at Pwn2Own.",
    "Five ways of exploitation have been observed, and a scanner confirmed exploitation.",
];

fn read(text: &str) -> Vec<(Claim, String)> {
    let day = |time| DateTime::from_timestamp_secs(time).unwrap().date_naive().to_string();
    let found = in_text(text, &CveId::canonical("CVE-2026-1000", Year(2027)).unwrap());
    found.into_iter().map(|one| (one.claim, one.date.map(day).unwrap_or_default())).collect()
}

#[test]
fn each_form_is_found_and_dated() {
    for (text, day) in ASSERTIONS {
        assert_eq!(read(text), [(Claim::Exploited, day.to_owned())], "{text}");
    }
    let sensor = "It runs as root.Â\u{a0}Exploitation evidence was first observed by the Shadowserver Foundation on 2025-02-06 UTC.";
    assert_eq!(read(sensor), [(Claim::ShadowserverDay, "2025-02-06".to_owned())]);
}

#[test]
fn no_denial_condition_or_other_flaw_is_one() {
    for text in NOT_ASSERTIONS {
        assert_eq!(read(text), [], "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(11), ..Default::default() })]

    #[test]
    fn denials_never_add_up_to_an_assertion(texts in prop::collection::vec(select(&NOT_ASSERTIONS[..]), 2..5), gap in select(&[" ", "\n\n"][..])) {
        prop_assert_eq!(read(&texts.join(gap)), []);
    }

    #[test]
    fn any_text_around_a_claim_is_cut_between_characters(before in "\\PC{0,300}", (claim, _) in select(&ASSERTIONS[..]), after in "\\PC{0,20}") {
        let found = in_text(&format!("{before}{claim}{after}"), &CveId::canonical("CVE-2026-1000", Year(2027)).unwrap());
        prop_assert!(found.iter().all(|one| one.words.chars().count() <= MAX_QUOTED + 1));
    }
}
