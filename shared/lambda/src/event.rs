//! The events that people and schedules write. Anything not understood is refused by name, since a
//! typo in `dryRun` must never start a real run.

use std::num::NonZeroUsize;

use aws_lambda_events::sqs::SqsEvent;
use chrono::{DateTime, Utc};
use fanout::Trigger;
use jobs::{
    JobName,
    settings::{self, SettingError},
};
use kev::{KevRequest, Mode};
use relink::RelinkRequest;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use sync::SyncRequest;

#[derive(Debug, thiserror::Error)]
pub(crate) enum EventError {
    #[error("the event is not understood")]
    Shape(#[from] serde_path_to_error::Error<serde_json::Error>),
    #[error("the event's `{0}` is null: give it a value or leave it out")]
    Null(String),
    #[error(
        "an event with `scheduledTime` is always a real, whole, incremental run, so it cannot set `{0}`"
    )]
    NotForSchedule(&'static str),
    #[error(transparent)]
    Setting(#[from] SettingError),
}

pub(crate) enum SchedulerEvent {
    Kev(Trigger<KevRequest>),
    Relink(Trigger<RelinkRequest>),
    Feeds(Trigger<SyncRequest>),
}

pub(crate) enum FinaliserEvent {
    Batch(SqsEvent),
    Timer(JobName),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct JobOnly {
    job: JobName,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct KevFields {
    scheduled_time: Option<DateTime<Utc>>,
    mode: Option<Mode>,
    force: Option<bool>,
    dry_run: Option<bool>,
    prune_override: Option<bool>,
    shard_size: Option<NonZeroUsize>,
    #[serde(default)]
    supersede: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct RelinkFields {
    scheduled_time: Option<DateTime<Utc>>,
    #[serde(default)]
    dry_run: bool,
    limit: Option<NonZeroUsize>,
    after: Option<String>,
    page_size: Option<NonZeroUsize>,
    #[serde(default)]
    rescan: bool,
    #[serde(default)]
    supersede: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
struct FeedsFields {
    scheduled_time: Option<DateTime<Utc>>,
    kinds: Vec<feeds::Kind>,
    full: bool,
    force: bool,
    supersede: bool,
}

pub(crate) fn typed<T: DeserializeOwned>(event: Value) -> Result<T, EventError> {
    Ok(serde_path_to_error::deserialize(event)?)
}

impl SchedulerEvent {
    pub(crate) fn parse(event: Value) -> Result<Self, EventError> {
        let mut fields: serde_json::Map<String, Value> = typed(event)?;
        if let Some((name, _)) = fields.iter().find(|(_, value)| value.is_null()) {
            return Err(EventError::Null(name.clone()));
        }
        let JobOnly { job } = typed(fields.remove_entry("job").into_iter().collect())?;
        Ok(match job {
            JobName::Kev => Self::Kev(kev_trigger(typed(fields.into())?)?),
            JobName::Relink => Self::Relink(relink_trigger(typed(fields.into())?)?),
            JobName::Feeds => {
                let FeedsFields { scheduled_time, kinds, full, force, supersede } =
                    typed(fields.into())?;
                let by_hand_only = [("kinds", !kinds.is_empty()), ("full", full), ("force", force)];
                Self::Feeds(trigger(
                    SyncRequest { kinds, full, force, only_due: scheduled_time.is_some() },
                    scheduled_time,
                    supersede,
                    by_hand_only,
                )?)
            }
        })
    }

    pub(crate) fn job(&self) -> JobName {
        match self {
            Self::Kev(_) => JobName::Kev,
            Self::Relink(_) => JobName::Relink,
            Self::Feeds(_) => JobName::Feeds,
        }
    }
}

fn kev_trigger(fields: KevFields) -> Result<Trigger<KevRequest>, EventError> {
    // A variable left over from a manual run must not change what the schedule does.
    let defaults = if fields.scheduled_time.is_some() {
        KevRequest::default()
    } else {
        settings::kev_defaults()?
    };
    let request = KevRequest {
        mode: fields.mode.unwrap_or(defaults.mode),
        force: fields.force.unwrap_or(defaults.force),
        dry_run: fields.dry_run.unwrap_or(defaults.dry_run),
        prune_override: fields.prune_override.unwrap_or(defaults.prune_override),
        shard_size: fields.shard_size.unwrap_or(defaults.shard_size),
        policy: None,
        even_if_fresh: false,
    };
    let by_hand_only = [
        ("mode", request.mode != Mode::Incremental),
        ("force", request.force),
        ("dryRun", request.dry_run),
        ("pruneOverride", request.prune_override),
    ];
    trigger(request, fields.scheduled_time, fields.supersede, by_hand_only)
}

fn relink_trigger(fields: RelinkFields) -> Result<Trigger<RelinkRequest>, EventError> {
    let RelinkFields { scheduled_time, dry_run, limit, after, page_size, rescan, supersede } =
        fields;
    let by_hand_only =
        [("dryRun", dry_run), ("limit", limit.is_some()), ("after", after.is_some())];
    let page_size = page_size.unwrap_or(RelinkRequest::default().page_size);
    trigger(
        RelinkRequest { dry_run, limit, after, page_size, rescan },
        scheduled_time,
        supersede,
        by_hand_only,
    )
}

fn trigger<Request>(
    request: Request,
    scheduled_time: Option<DateTime<Utc>>,
    supersede: bool,
    by_hand_only: impl IntoIterator<Item = (&'static str, bool)>,
) -> Result<Trigger<Request>, EventError> {
    let Some(time) = scheduled_time else { return Ok(Trigger::Manual { request, supersede }) };
    match by_hand_only.into_iter().chain([("supersede", supersede)]).find(|(_, is_set)| *is_set) {
        Some((name, _)) => Err(EventError::NotForSchedule(name)),
        None => Ok(Trigger::Schedule { time, request }),
    }
}

impl FinaliserEvent {
    pub(crate) fn parse(event: Value) -> Result<Self, EventError> {
        if event.get("Records").is_some() {
            typed(event).map(Self::Batch)
        } else {
            typed(event).map(|JobOnly { job }| Self::Timer(job))
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path};

    use fanout::{FinaliseMessage, ShardMessage};
    use serde_json::json;

    use super::*;

    #[test]
    fn every_sample_event_parses() {
        let files: Vec<_> =
            fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../events"))
                .unwrap()
                .flatten()
                .collect();
        assert!(!files.is_empty());
        for file in files {
            let name = file.file_name().into_string().unwrap();
            let event: Value = serde_json::from_slice(&fs::read(file.path()).unwrap()).unwrap();
            let body = |batch: SqsEvent| batch.records[0].body.clone().unwrap();
            match name.split('-').next().unwrap() {
                "scheduler" => {
                    assert!(name.contains(&SchedulerEvent::parse(event).unwrap().job().to_string()))
                }
                "worker" => assert!(
                    name.contains(
                        &serde_json::from_str::<ShardMessage>(&body(typed(event).unwrap()))
                            .unwrap()
                            .job
                    )
                ),
                "finaliser" => match FinaliserEvent::parse(event).unwrap() {
                    FinaliserEvent::Batch(batch) => assert!(name.contains(
                        &serde_json::from_str::<FinaliseMessage>(&body(batch)).unwrap().job
                    )),
                    FinaliserEvent::Timer(job) => assert!(name.contains(&format!("{job}-timer"))),
                },
                "api" => drop(lambda_http::request::from_str(&event.to_string()).unwrap()),
                other => panic!("{other} is not a function"),
            }
        }
    }

    #[test]
    fn what_is_not_understood_is_refused_by_name() {
        let time = "2027-01-02T10:30:00Z";
        for (event, named) in [
            (json!({"job": "kev", "dryrun": true}), "dryrun"),
            (json!({"job": "kev", "dryRun": "yes"}), "dryRun"),
            (json!({"job": "kev", "dryRun": null}), "dryRun"),
            (json!({"job": "kev", "mode": "full"}), "full"),
            (json!({"job": "kev", "shardSize": 0}), "shardSize"),
            (json!({"job": "kev", "scheduledTime": time, "dryRun": true}), "dryRun"),
            (
                json!({"job": "kev", "scheduledTime": "<aws.scheduler.scheduled-time>"}),
                "scheduledTime",
            ),
            (json!({"job": "kev", "scheduledTime": time, "force": true}), "force"),
            (json!({"job": "relink", "mode": "backfill"}), "mode"),
            (json!({"job": "relink", "scheduledTime": time, "limit": 5}), "limit"),
            (json!({"job": "feeds", "dryRun": true}), "dryRun"),
            (json!({"job": "sweep"}), "sweep"),
            (json!({}), "job"),
        ] {
            let message = database::describe(&SchedulerEvent::parse(event).err().unwrap());
            assert!(message.contains(named), "{message}");
        }
    }
}
