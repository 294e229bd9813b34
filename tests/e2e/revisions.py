"""Made-up revisions of every synced feed, in its publisher's format."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from harness import cve

ALWAYS = range(1, 16)
# No more than may vanish from an authority's list at once.
SOMETIMES = range(16, 21)
START = datetime.now(UTC) - timedelta(days=10)


@dataclass
class Record:
    number: int
    # What it claims, which a later revision may take back.
    flag: bool
    time: str

    @property
    def id(self):
        return cve(self.number)

    @property
    def about(self):
        """For the formats in which a correction changes the CVE that a record names."""
        return cve(self.number + 50 * self.flag)


def revise(random, step, impossible_dates):
    time = (START + timedelta(days=step)).strftime("%Y-%m-%dT%H:%M:%SZ")
    numbers = [*ALWAYS, *(number for number in SOMETIMES if random.random() < 0.5)]
    records = [Record(number, random.random() < 0.5, time) for number in numbers]
    if impossible_dates:
        for record in [records[0], *random.sample(records[: len(ALWAYS)], 4)]:
            record.time = random.choice(["1970", "2062"]) + time[4:]
    return records


def lines(items):
    return "".join(f"{json.dumps(item) if isinstance(item, dict) else item}\n" for item in items)


def cisa(records):
    entries = [{"cveID": one.id, "dateAdded": one.time} for one in records]
    return json.dumps(
        {"dateReleased": records[0].time, "count": len(entries), "vulnerabilities": entries}
    )


def enisa(records):
    return json.dumps([{"cveID": one.id, "dateReported": one.time} for one in records])


def circl(records):
    return json.dumps(
        [
            {
                "uuid": str(one.number),
                "vulnerability": one.about,
                "creation_timestamp": one.time,
                "type": "exploited" if one.flag or one.number == 2 else "not-exploited",
            }
            for one in records
        ]
    )


def msrc(records):
    vulnerabilities = (
        f"<Vulnerability><CVE>{one.id}</CVE><Threats><Threat Type='Exploit Status'>"
        f"<Description>Exploited:{'Yes' if one.flag else 'No'}</Description></Threat></Threats>"
        f"<RevisionHistory><Revision><Date>{one.time}</Date></Revision></RevisionHistory></Vulnerability>"
        for one in records
    )
    return lines(["<cvrfdoc>", *vulnerabilities, "</cvrfdoc>"])


def project_zero(records):
    return lines(
        ["CVE,Vendor,Product,Date Patched", *(f"{one.id},A,B,{one.time}" for one in records)]
    )


def exploitdb(records):
    rows = (
        f"{one.number},f,d,{int(one.number % 3 > 0 or one.flag)},{one.about},{one.time}"
        for one in records
    )
    return lines(["id,file,description,verified,codes,date_updated", *rows])


def metasploit(records):
    return json.dumps(
        {
            one.id: {"fullname": one.id, "references": [one.about], "mod_time": one.time}
            for one in records
        }
    )


def nuclei(records):
    return lines({"ID": one.id, "file_path": f"{one.flag}.yaml"} for one in records)


def snort(records):
    return lines(
        f"{'#' * (one.number % 2 and one.flag)}alert ip any any -> any any "
        f"(reference:cve,{one.about}; sid:{one.number}; rev:{one.time[:10].replace('-', '')};)"
        for one in records
    )


def vulncheck(records):
    day = "https://dashboard.shadowserver.org/map/?day={}&vulnerability={}"
    return lines(
        {
            "cve": [one.id],
            "date_added": one.time,
            "_timestamp": one.time,
            "vulncheck_reported_exploitation": [{"url": day.format(one.time[:10], one.id)}]
            * one.flag,
        }
        for one in records
    )


def shadowserver(records):
    return lines(
        {
            "vulnerability": {"vulnId": one.id},
            "evidence": [
                {
                    "source": "shadowserver",
                    "details": {"7d_avg": 100 * one.flag, "observation_date": one.time},
                }
            ],
        }
        for one in records
    )


def epss(records):
    """A score is not evidence, and never vanishes."""
    rows = (f"{one.id},{one.flag / 2},0.5" for one in records if one.number in ALWAYS)
    return lines([f"#model_version:v1,score_date:{records[0].time}", "cve,epss,percentile", *rows])


def cve_list(records):
    """A CVE record never vanishes."""
    return lines(
        {
            "cveMetadata": {
                "cveId": one.id,
                "state": "REJECTED" if one.flag and one.number % 2 else "PUBLISHED",
                "dateUpdated": one.time,
            },
            "containers": {"cna": {"tags": ["x_known-exploited-vulnerability"] * one.flag}},
        }
        for one in records
        if one.number in ALWAYS
    )


FORMATS = {
    "cisa/list.json": cisa,
    "enisa/list.json": enisa,
    "circl/sightings.json": circl,
    "msrc/2026-Dec": msrc,
    "project-zero/sheet.csv": project_zero,
    "exploitdb/files_exploits.csv": exploitdb,
    "metasploit/modules.json": metasploit,
    "nuclei/cves.json": nuclei,
    "snort/made-up.rules": snort,
    "vulncheck/entries.jsonl": vulncheck,
    "shadowserver/catalogue.jsonl": shadowserver,
    "epss/scores.csv": epss,
    "cve/records.jsonl": cve_list,
}


def write(folder, records_for):
    for name, render in FORMATS.items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(render(records_for(name)))
    return folder
