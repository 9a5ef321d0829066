//! Says in an operator's words why a request failed.

use std::error::Error;

use krafka::__private::protocol::ApiKey;
use krafka::KrafkaError;
use krafka::error::ErrorCode;

pub type Answer<T> = Result<T, Fault>;

/// Why something could not be read.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{text}")]
pub struct Fault {
    text: String,
    pub code: Option<ErrorCode>,
    /// The same request may work in a moment.
    pub is_passing: bool,
}

impl Fault {
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            code: None,
            is_passing: false,
        }
    }

    pub fn unanswered(address: &str, request: ApiKey, error: &KrafkaError) -> Self {
        let text = format!("{address} did not answer {request:?}: {}", cause(error));
        Self {
            text,
            code: code(error),
            is_passing: error.is_retriable(),
        }
    }

    /// Turns the error code in an answer into a fault.
    pub fn check(code: ErrorCode) -> Answer<()> {
        if code.is_ok() {
            return Ok(());
        }
        let (text, is_passing) = (meaning(code), code.is_retriable());
        Err(Self {
            text,
            code: Some(code),
            is_passing,
        })
    }
}

/// Gives the cause of a failed request.
pub fn cause(error: &KrafkaError) -> String {
    code(error).map_or_else(|| with_sources(error), meaning)
}

fn meaning(code: ErrorCode) -> String {
    match code {
        ErrorCode::GroupAuthorizationFailed => {
            "this user may not describe the group (GROUP_AUTHORIZATION_FAILED)".into()
        }
        ErrorCode::TopicAuthorizationFailed => {
            "this user may not describe a topic (TOPIC_AUTHORIZATION_FAILED)".into()
        }
        ErrorCode::GroupIdNotFound => "there is no such group on the cluster".into(),
        ErrorCode::LeaderNotAvailable => "it has no leader".into(),
        _ => format!("the broker's error is {code:?}"),
    }
}

/// Gives the cause of a failure to connect, and what to check.
pub fn connection_cause(error: &KrafkaError) -> String {
    let text = with_sources(error);
    let lower = text.to_lowercase();
    let hint = if lower.contains("token endpoint") {
        "no OAuth token was issued"
    } else if lower.contains("not valid for name") || lower.contains("notvalidforname") {
        "the broker's certificate is for another host name"
    } else if lower.contains("peer certificate") {
        "the broker's certificate is not trusted, so check ssl.truststore.location"
    } else if lower.contains("configuration error") {
        return text;
    } else if lower.contains("fatal alert") {
        "the broker refused TLS, so check the client's certificate in ssl.keystore.location"
    } else if lower.contains("tls") {
        "TLS failed, so check that security.protocol is the listener's"
    } else if matches!(error, KrafkaError::Auth { .. }) {
        "authentication failed, so check sasl.mechanism and the credentials"
    } else if lower.contains("refused") || lower.contains("resol") {
        "no broker can be reached there"
    } else {
        return format!("{text}; {NEEDS_SECURITY}");
    };
    format!("{hint} ({text})")
}

/// A listener that expects TLS or SASL just drops or ignores a client that lacks them.
pub const NEEDS_SECURITY: &str =
    "check the address, and that security.protocol in --command-config is the listener's";

pub fn code(error: &KrafkaError) -> Option<ErrorCode> {
    match error {
        KrafkaError::Broker { code, .. } => Some(*code),
        _ => None,
    }
}

/// The client library repeats some of its causes in its messages, and not others.
fn with_sources(error: &KrafkaError) -> String {
    let mut text = error.to_string();
    for source in std::iter::successors(error.source(), |error| (*error).source()) {
        let source = source.to_string();
        if !text.contains(&source) {
            text = format!("{text}: {source}");
        }
    }
    text
}

impl From<assignor::Error> for Fault {
    fn from(error: assignor::Error) -> Self {
        Self::new(error.to_string())
    }
}
