//! Who may review. A session is a random id, signed with its reviewer's own token so that it ends
//! when the token is replaced, and stored so that signing out ends it too.

use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, StatusCode, header, request::Parts},
};
use chrono::{TimeDelta, Utc};
use cookie::{Cookie, SameSite};
use hmac::{Hmac, KeyInit, Mac};
use relink::review::Acting;
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};
use sqlx::PgPool;
use subtle::ConstantTimeEq;

use crate::{App, error::Failure, sessions};

const MIN_TOKEN_CHARS: usize = 32;
const MAX_NAME_CHARS: usize = 100;
const COOKIE: &str = "kevctl_session";
const SESSION: TimeDelta = TimeDelta::hours(12);
const CSRF_HEADER: &str = "x-csrf-token";

/// Which entry is wrong, and never what it holds: a name may be half of a token.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TokenError {
    #[error("entry {0} is not name:token, with a name of 1 to {MAX_NAME_CHARS} characters")]
    Shape(usize),
    #[error("the token of entry {0} is under {MIN_TOKEN_CHARS} characters")]
    Short(usize),
    #[error("the token of entry {0} is an earlier entry's too")]
    Shared(usize),
}

struct Account {
    name: String,
    token: SecretString,
}

#[derive(Default)]
pub(crate) struct Reviewers(Vec<Account>);

/// Digests are compared, so that not even the length shows in the time taken.
fn is_same(one: &str, other: &str) -> bool {
    Sha256::digest(one).ct_eq(&Sha256::digest(other)).into()
}

impl Account {
    fn sign(&self, purpose: &str, session: &str) -> String {
        let mut signer = Hmac::<Sha256>::new_from_slice(self.token.expose_secret().as_bytes())
            .expect("HMAC takes a key of any length");
        signer.update(format!("{purpose} {session} {}", self.name).as_bytes());
        hex::encode(signer.finalize().into_bytes())
    }
}

impl Reviewers {
    /// Reads `name:token,…`.
    pub(crate) fn parse(text: &SecretString) -> Result<Self, TokenError> {
        let mut reviewers = Self::default();
        let entries = text.expose_secret().split([',', '\n']).filter(|one| !one.trim().is_empty());
        for (entry, number) in entries.zip(1..) {
            let (name, token) = entry.split_once(':').ok_or(TokenError::Shape(number))?;
            let (name, token) = (name.trim(), token.trim());
            if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
                return Err(TokenError::Shape(number));
            } else if token.chars().count() < MIN_TOKEN_CHARS {
                return Err(TokenError::Short(number));
            } else if reviewers.holder_of(token).is_some() {
                return Err(TokenError::Shared(number));
            }
            reviewers.0.push(Account { name: name.to_owned(), token: token.into() });
        }
        Ok(reviewers)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Tries every account, whichever matches.
    fn find(&self, matches: impl Fn(&Account) -> bool) -> Option<&Account> {
        self.0.iter().fold(None, |found, account| matches(account).then_some(account).or(found))
    }

    fn holder_of(&self, token: &str) -> Option<&Account> {
        self.find(|account| is_same(account.token.expose_secret(), token))
    }

    pub(crate) fn require_some(&self) -> Result<(), Failure> {
        let refusal = "reviewing is turned off, because KEVCTL_ADMIN_TOKENS is not set";
        if self.is_empty() { Err(Failure::new(StatusCode::FORBIDDEN, refusal)) } else { Ok(()) }
    }

    /// A `Set-Cookie` value, if the token is a reviewer's.
    pub(crate) async fn sign_in(
        &self,
        pool: &PgPool,
        token: &str,
        request: &HeaderMap,
    ) -> sqlx::Result<Option<String>> {
        let Some(account) = self.holder_of(token.trim()) else { return Ok(None) };
        let id = sessions::open(pool, Utc::now() + SESSION).await?;
        Ok(Some(session_cookie(format!("{id}.{}", account.sign("session", &id)), SESSION, request)))
    }

    /// Whose token signed the cookie. The session may still have ended.
    fn of_cookie(&self, headers: &HeaderMap) -> Option<Reviewer> {
        let lines = headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok());
        lines.flat_map(Cookie::split_parse).flatten().filter(|one| one.name() == COOKIE).find_map(
            |cookie| {
                let (id, signature) = cookie
                    .value()
                    .split_once('.')
                    .filter(|(id, _)| id.len() == sessions::ID_LENGTH)?;
                let account =
                    self.find(|account| is_same(&account.sign("session", id), signature))?;
                let (csrf, session) = (Some(account.sign("csrf", id)), Some(id.to_owned()));
                Some(Reviewer { name: account.name.clone(), csrf, session })
            },
        )
    }

    fn of_bearer(&self, headers: &HeaderMap) -> Option<Reviewer> {
        let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
        let account =
            self.holder_of(token.trim()).filter(|_| scheme.eq_ignore_ascii_case("bearer"))?;
        Some(Reviewer { name: account.name.clone(), csrf: None, session: None })
    }

    pub(crate) async fn identify(
        &self,
        pool: &PgPool,
        headers: &HeaderMap,
    ) -> Result<Reviewer, Failure> {
        self.require_some()?;
        let stranger = || Failure::new(StatusCode::UNAUTHORIZED, "a reviewer's token is needed");
        let reviewer =
            self.of_bearer(headers).or_else(|| self.of_cookie(headers)).ok_or_else(stranger)?;
        match &reviewer.session {
            Some(id) if !sessions::is_open(pool, id).await? => Err(stranger()),
            _ => Ok(reviewer),
        }
    }
}

/// Ends the session, and gives a `Set-Cookie` value.
pub(crate) async fn sign_out(
    pool: &PgPool,
    reviewer: &Reviewer,
    request: &HeaderMap,
) -> sqlx::Result<String> {
    if let Some(id) = &reviewer.session {
        sessions::close(pool, id).await?;
    }
    Ok(session_cookie(String::new(), TimeDelta::zero(), request))
}

fn session_cookie(value: String, lifetime: TimeDelta, request: &HeaderMap) -> String {
    let is_https = request.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
    let cookie = Cookie::build((COOKIE, value)).path("/").http_only(true).secure(is_https);
    let lifetime = cookie::time::Duration::seconds(lifetime.num_seconds());
    cookie.same_site(SameSite::Strict).max_age(lifetime).to_string()
}

/// Someone who has shown a token or a session.
pub(crate) struct Reviewer {
    pub(crate) name: String,
    /// What a session's actions must carry. A bearer needs none, as no browser sends it unasked.
    pub(crate) csrf: Option<String>,
    session: Option<String>,
}

impl Reviewer {
    pub(crate) fn check_csrf(&self, given: Option<&str>) -> Result<(), Failure> {
        if self.csrf.as_ref().is_none_or(|expected| is_same(expected, given.unwrap_or_default())) {
            return Ok(());
        }
        Err(Failure::new(
            StatusCode::FORBIDDEN,
            "nothing was done, because the page was from an earlier session: check it and try again",
        ))
    }

    pub(crate) fn acting<'a>(&'a self, why: Option<&'a str>) -> Acting<'a> {
        Acting { reviewer: &self.name, why, now: Utc::now() }
    }
}

impl FromRequestParts<App> for Reviewer {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Failure> {
        let reviewer = app.reviewers.identify(&app.pool, &parts.headers).await?;
        if !parts.method.is_safe() {
            reviewer.check_csrf(parts.headers.get(CSRF_HEADER).and_then(|v| v.to_str().ok()))?;
        }
        Ok(reviewer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOKEN: &str = "0123456789abcdef0123456789abcdef";

    fn reviewers(text: String) -> Result<Reviewers, TokenError> {
        Reviewers::parse(&text.into())
    }

    #[test]
    fn unfit_tokens_are_refused_by_their_place() {
        assert_eq!(reviewers(TOKEN.to_owned()).err(), Some(TokenError::Shape(1)));
        assert_eq!(
            reviewers(format!("a:{TOKEN},b:{}", &TOKEN[1..])).err(),
            Some(TokenError::Short(2))
        );
        assert_eq!(reviewers(format!("a:{TOKEN}, b: {TOKEN}")).err(), Some(TokenError::Shared(2)));
    }

    #[test]
    fn a_cookie_is_void_when_it_is_altered_or_its_token_is_replaced() {
        let current = reviewers(format!("a:{TOKEN}")).unwrap();
        let [id, other] = ["1", "2"].map(|digit| digit.repeat(sessions::ID_LENGTH));
        let holds = |reviewers: &Reviewers, claimed: &str| {
            let cookie = format!("{COOKIE}={claimed}.{}", current.0[0].sign("session", &id));
            reviewers
                .of_cookie(&HeaderMap::from_iter([(header::COOKIE, cookie.parse().unwrap())]))
                .is_some()
        };
        assert!(holds(&current, &id) && !holds(&current, &other));
        assert!(!holds(&reviewers(format!("a:{TOKEN}x")).unwrap(), &id));
    }
}
