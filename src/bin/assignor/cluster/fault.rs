//! Says in an operator's words why a request failed.

use std::error::Error;

use krafka::KrafkaError;
use krafka::error::ErrorCode;

/// Gives the cause of a failed request about a group, a topic or a partition.
pub fn cause(error: &KrafkaError) -> String {
    match code(error) {
        Some(ErrorCode::GroupAuthorizationFailed) => {
            "this user may not describe the group (GROUP_AUTHORIZATION_FAILED)".into()
        }
        Some(ErrorCode::TopicAuthorizationFailed) => {
            "this user may not describe a topic (TOPIC_AUTHORIZATION_FAILED)".into()
        }
        _ => with_sources(error),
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
    } else if matches!(error, KrafkaError::Config { .. }) {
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
    for source in std::iter::successors(error.source(), |it| (*it).source()) {
        let source = source.to_string();
        if !text.contains(&source) {
            text = format!("{text}: {source}");
        }
    }
    text
}
