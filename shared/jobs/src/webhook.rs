//! Posting alerts to a chat's incoming webhook.

use std::time::Duration;

use async_trait::async_trait;
use fanout::{BoxError, Notice, Notifier};
use reqwest::{Client, Url, header::CONTENT_TYPE, redirect};
use secrecy::{ExposeSecret, SecretString};
use serde_json::json;

use crate::settings::SettingError;

pub(crate) const SETTING: &str = "KEVCTL_WEBHOOK_URL";
const TIME_LIMIT: Duration = Duration::from_secs(10);

/// Its address is a secret, so no error names it.
pub(crate) struct Webhook(Url);

impl Webhook {
    pub(crate) fn new(address: &SecretString) -> Result<Self, SettingError> {
        let url = advisory::web_address(address.expose_secret().trim());
        url.map(Self).ok_or_else(|| SettingError::Address(SETTING.to_owned()))
    }
}

#[async_trait]
impl Notifier for Webhook {
    async fn publish(&self, notice: &Notice) -> Result<(), BoxError> {
        let title = format!("kevctl: {}", notice.title);
        let lines =
            [&title].into_iter().chain(&notice.lines).map(|line| fanout::inert_in_chat(line));
        let body = json!({"text": Vec::from_iter(lines).join("\n")}).to_string();
        // A redirect could carry the list of what a team runs to another host.
        let client =
            Client::builder().redirect(redirect::Policy::none()).timeout(TIME_LIMIT).build()?;
        let request =
            client.post(self.0.clone()).header(CONTENT_TYPE, "application/json").body(body);
        let status = request.send().await.map_err(reqwest::Error::without_url)?.status();
        match status.is_success() {
            true => Ok(()),
            false => Err(format!("the webhook answered {status}").into()),
        }
    }
}
