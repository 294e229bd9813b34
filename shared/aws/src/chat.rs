//! A notice as an Amazon Q Developer custom notification. Slack delivery drops any other shape.

use fanout::{Notice, Tone, inert_in_chat};
use serde_json::{Value, json};

const MAX_SUBJECT_LENGTH: usize = 99;
const MAX_TITLE_LENGTH: usize = 250;
const MAX_DESCRIPTION_LENGTH: usize = 8000;

/// SNS takes only printable ASCII here.
pub(crate) fn subject(notice: &Notice) -> String {
    let subject = format!("[{}] kevctl {}", notice.tone, notice.title);
    subject
        .chars()
        .map(|c| if c.is_ascii_graphic() { c } else { ' ' })
        .take(MAX_SUBJECT_LENGTH)
        .collect()
}

pub(crate) fn body(notice: &Notice) -> Value {
    let icon = match notice.tone {
        Tone::Green => ":white_check_mark:",
        Tone::Amber => ":warning:",
        Tone::Red => ":rotating_light:",
    };
    let run = notice.run.map(|run| format!("Run {run}"));
    let lines: Vec<String> =
        run.iter().chain(&notice.lines).map(|line| inert_in_chat(line)).collect();
    let mut metadata = json!({"eventType": notice.event.to_string(), "enableCustomActions": false});
    if let Some(run) = notice.run {
        metadata["threadId"] = json!(run);
    }
    json!({
        "version": "1.0",
        "source": "custom",
        "content": {
            "textType": "client-markdown",
            "title": capped(format!("{icon} kevctl {}", inert_in_chat(&notice.title)), MAX_TITLE_LENGTH),
            "description": capped(lines.join("\n"), MAX_DESCRIPTION_LENGTH),
        },
        "metadata": metadata,
    })
}

fn capped(text: String, longest: usize) -> String {
    if text.chars().count() <= longest {
        text
    } else {
        text.chars().take(longest - 1).chain(['…']).collect()
    }
}

#[cfg(test)]
mod tests {
    use fanout::NoticeEvent;

    use super::*;

    fn notice(title: &str, line: &str) -> Notice {
        Notice {
            event: NoticeEvent::Completed,
            tone: Tone::Amber,
            job: "kev".into(),
            run: None,
            title: title.into(),
            lines: vec![line.into()],
        }
    }

    #[test]
    fn feed_text_cannot_mention_or_link() {
        let body = body(&notice(
            "kev",
            "CVE-2024-1000: <!channel> @here <https://evil.example|x> [y](mailto:z) www.evil.example",
        ));
        let description = body["content"]["description"].as_str().unwrap();
        assert!(description.starts_with("CVE-2024-1000: "));
        for live in ["<", "@", "://", "](", "mailto:", ".example"] {
            assert!(!description.contains(live), "{live} in {description}");
        }
    }

    #[test]
    fn long_text_is_cut_to_each_limit() {
        let notice = notice(&"é\n".repeat(500), &"é".repeat(9000));
        let length =
            |field: &str| body(&notice)["content"][field].as_str().unwrap().chars().count();
        assert_eq!((length("title"), length("description")), (250, 8000));
        assert!(
            subject(&notice).len() < 100
                && subject(&notice).bytes().all(|byte| (b' '..=b'~').contains(&byte))
        );
    }
}
