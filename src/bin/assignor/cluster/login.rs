//! The SASL settings: a password, OAuth's client credentials, or AWS's.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use krafka::KrafkaError;
use krafka::auth::{AuthConfig, AwsMskIamCredentials, ClientCredentials, OidcTokenProvider};

use super::config::trusted_certificates;
use super::settings::Settings;

type Options = BTreeMap<String, String>;

/// `trusted` has the brokers' certificates. `servers` may name their AWS region.
pub fn sasl(settings: &mut Settings, trusted: Option<&str>, servers: &str) -> Result<AuthConfig> {
    const TAKEN: &str = "PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER or AWS_MSK_IAM";
    let mechanism = settings.take_any(&["sasl.mechanism", "sasl.mechanisms"]);
    let (key, mechanism) = mechanism.with_context(|| {
        format!("sasl.mechanism is not set, and we lack its default, GSSAPI; it must be {TAKEN}")
    })?;
    let jaas = settings.take("sasl.jaas.config").map(|text| options(&text));
    let mut jaas = jaas.transpose()?.unwrap_or_default();
    let login: fn(String, String) -> AuthConfig = match &*mechanism.to_uppercase() {
        "PLAIN" => AuthConfig::sasl_plain,
        "SCRAM-SHA-256" => AuthConfig::sasl_scram_sha256,
        "SCRAM-SHA-512" => AuthConfig::sasl_scram_sha512,
        "OAUTHBEARER" => return oauth(settings, jaas, trusted),
        "AWS_MSK_IAM" => return aws(settings, jaas, servers),
        "GSSAPI" => bail!("cannot honour {key}=GSSAPI; it must be {TAKEN}"),
        _ => bail!("cannot honour {key}; it must be {TAKEN}"),
    };
    let uses_token = (jaas.get("tokenauth")).is_some_and(|on| on.eq_ignore_ascii_case("true"));
    ensure!(!uses_token, "cannot honour tokenauth in sasl.jaas.config");
    let mut take = |option| either(settings, &[&format!("sasl.{option}")], &mut jaas, option);
    Ok(login(take("username")?, take("password")?))
}

/// Takes a value that may be a setting of its own, or an option in `sasl.jaas.config`.
fn either(file: &mut Settings, keys: &[&str], jaas: &mut Options, option: &str) -> Result<String> {
    let value = file.take_any(keys).map(|(_, value)| value);
    let missing = || {
        format!(
            "there is no {option} in sasl.jaas.config, and no {}",
            keys[0]
        )
    };
    value.or(jaas.remove(option)).with_context(missing)
}

fn oauth(settings: &mut Settings, mut jaas: Options, trusted: Option<&str>) -> Result<AuthConfig> {
    let url = settings.take("sasl.oauthbearer.token.endpoint.url");
    // Messages quote the address, so it must hold no password.
    let url = url.filter(|url| url.starts_with("https://") && !url.contains([' ', '@']));
    let url = url.context("OAUTHBEARER needs an https:// sasl.oauthbearer.token.endpoint.url")?;
    settings.take("sasl.login.callback.handler.class");
    settings.take("sasl.oauthbearer.method");
    let mut take = |name, option| {
        let keys =
            ["", "credentials.client."].map(|of| format!("sasl.oauthbearer.client.{of}{name}"));
        either(settings, &[&keys[0], &keys[1]], &mut jaas, option)
    };
    let secret =
        ClientCredentials::secret(take("id", "clientId")?, take("secret", "clientSecret")?);
    let mut provider = (OidcTokenProvider::builder(url).credentials(secret)).native_roots();
    if let Ok(scope) = either(settings, &["sasl.oauthbearer.scope"], &mut jaas, "scope") {
        provider = provider.scope(scope);
    }
    let listed = settings
        .take("sasl.oauthbearer.extensions")
        .unwrap_or_default();
    let listed = listed.split(',').filter_map(|pair| pair.split_once('='));
    let own =
        (jaas.iter()).filter_map(|(key, value)| Some((key.strip_prefix("extension_")?, &**value)));
    for (key, value) in listed.chain(own) {
        provider = provider.sasl_extension(key.trim(), value.trim());
    }
    // Java takes the trust store for the token's server from the JAAS options.
    jaas.extend(
        settings
            .take("https.ca.location")
            .map(|path| ("ssl.ca.location".into(), path)),
    );
    let own = trusted_certificates(&mut Settings::from_iter(jaas))?;
    if let Some(certificates) = own.as_deref().or(trusted) {
        provider = provider.ca_cert_pem(certificates);
    }
    Ok(AuthConfig::sasl_oauthbearer_provider(provider.build()?))
}

fn aws(settings: &mut Settings, mut jaas: Options, servers: &str) -> Result<AuthConfig> {
    settings.take("sasl.client.callback.handler.class");
    ensure!(
        !jaas.contains_key("awsRoleArn"),
        "cannot honour awsRoleArn in sasl.jaas.config; name a profile with that role in awsProfileName"
    );
    // A broker is named like b-1.shop.x1y2z3.c2.kafka.eu-west-1.amazonaws.com.
    let domain = servers.split_once(".amazonaws.com");
    let named = domain.and_then(|(host, _)| Some(host.rsplit('.').next()?.to_owned()));
    let set = ["AWS_REGION", "AWS_DEFAULT_REGION"].map(std::env::var);
    let region = named.or(set.into_iter().flatten().next());
    let region = region.context("the broker's name shows no AWS region, so set AWS_REGION")?;
    let profile = jaas.remove("awsProfileName");
    Ok(AuthConfig::aws_msk_iam_provider(move || {
        let credentials = aws_credentials(profile.clone(), region.clone());
        async { (credentials.await).map_err(|error| KrafkaError::config(format!("{error:#}"))) }
    }))
}

/// Takes the keys in the environment, or asks AWS's own command, which knows every other source.
async fn aws_credentials(profile: Option<String>, region: String) -> Result<AwsMskIamCredentials> {
    if let (None, Ok(keys)) = (
        &profile,
        AwsMskIamCredentials::from_env_with_region(&region),
    ) {
        return Ok(keys);
    }
    let mut aws = tokio::process::Command::new("aws");
    aws.args(["configure", "export-credentials"])
        .kill_on_drop(true);
    aws.args(profile.map(|name| format!("--profile={name}")));
    let output = aws.output().await.context(
        "AWS_MSK_IAM needs the command `aws`, or else AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY \
         with no awsProfileName",
    )?;
    let keys: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let [id, secret, token] =
        ["AccessKeyId", "SecretAccessKey", "SessionToken"].map(|key| keys[key].as_str());
    let (id, secret) = id.zip(secret).with_context(|| {
        let complaint = String::from_utf8_lossy(&output.stderr);
        format!(
            "`aws configure export-credentials` gave none: {}",
            complaint.trim()
        )
    })?;
    let keys = AwsMskIamCredentials::new(id, secret, region);
    Ok((token.into_iter()).fold(keys, AwsMskIamCredentials::with_session_token))
}

/// Reads `sasl.jaas.config`: a login module, a flag, and options such as `username="alice"`.
fn options(text: &str) -> Result<Options> {
    let fault =
        "sasl.jaas.config is not of the form: MODULE required username=\"...\" password=\"...\";";
    let tokens = tokens(text).context(fault)?;
    let [Token::Word(_module), Token::Word(_flag), options @ ..] = &tokens[..] else {
        bail!(fault)
    };
    let option = |tokens: &[Token]| match tokens {
        [Token::Word(key), Token::Equals, Token::Word(value)] => Ok((key.clone(), value.clone())),
        _ => bail!(fault),
    };
    options.chunks(3).map(option).collect()
}

enum Token {
    Word(String),
    Equals,
}

/// Gives the tokens before the semicolon, or `None` if more than a comment follows it.
fn tokens(text: &str) -> Option<Vec<Token>> {
    let (mut tokens, mut rest) = (Vec::new(), text.chars().peekable());
    loop {
        let mut word = String::new();
        match rest.next()? {
            '=' => tokens.push(Token::Equals),
            ';' => {
                let next = rest.find(|letter| !letter.is_whitespace());
                return matches!(next, None | Some('#' | '/')).then_some(tokens);
            }
            quote @ ('"' | '\'') => {
                while rest.next_if_eq(&quote).is_none() {
                    rest.next_if_eq(&'\\');
                    word.push(rest.next()?);
                }
                tokens.push(Token::Word(word));
            }
            space if space.is_whitespace() => {}
            first => {
                let is_part = |next: &char| !next.is_whitespace() && !"=;\"'".contains(*next);
                word.push(first);
                word.extend(std::iter::from_fn(|| rest.next_if(is_part)));
                tokens.push(Token::Word(word));
            }
        }
    }
}

#[test]
fn values_may_be_bare_or_in_either_quotes() {
    let text = r#"a.Module required username = alice password="p;w \"=' \\" note='x'; // it's new"#;
    let found = options(text).unwrap();
    assert_eq!(
        Vec::from_iter(found.values()),
        ["x", r#"p;w "=' \"#, "alice"]
    );
}
