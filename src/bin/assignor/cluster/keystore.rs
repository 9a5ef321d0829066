//! Reads Java's key stores and trust stores into PEM, which the client library takes.

use anyhow::{Context, Result, anyhow, ensure};
use p12_keystore::{KeyStore, Pkcs12Archive, Pkcs12ImportPolicy};
use pem::Pem;

const UNREADABLE: &str =
    "the password is wrong or missing, or the file is damaged or of another kind";

/// As in Java, the content tells a store's format, whatever its name or declared type.
enum Format {
    Jks,
    Pem,
    Pkcs12,
}

impl Format {
    fn of(store: &[u8]) -> Self {
        match store {
            [0xfe, 0xed, 0xfe, 0xed, ..] => Self::Jks,
            _ if store.windows(10).any(|it| it == b"-----BEGIN") => Self::Pem,
            _ => Self::Pkcs12,
        }
    }
}

/// Gives the certificates of a trust store.
pub fn certificates(store: Vec<u8>, password: &str) -> Result<Vec<u8>> {
    let certificates: Vec<Vec<u8>> = match Format::of(&store) {
        Format::Pem => return Ok(store),
        Format::Jks => {
            let store = jks(&store, password)?;
            let aliases = store.aliases().into_iter();
            let entries =
                aliases.filter_map(|alias| store.get_trusted_certificate_entry(&alias).ok());
            entries.map(|entry| entry.certificate.content).collect()
        }
        Format::Pkcs12 => {
            let archive = Pkcs12Archive::from_pkcs12(&store, password).ok();
            let bags = archive.context(UNREADABLE)?.certs;
            bags.iter().map(|bag| bag.cert.as_der().into()).collect()
        }
    };
    ensure!(!certificates.is_empty(), "it holds no trusted certificate");
    Ok(encode("CERTIFICATE", certificates))
}

/// Gives the certificate chain and the private key of a key store.
pub fn identity(store: Vec<u8>, password: &str, key_password: &str) -> Result<(Vec<u8>, Vec<u8>)> {
    let no_key = "it holds no private key";
    let (chain, key): (Vec<Vec<u8>>, _) = match Format::of(&store) {
        // One PEM file holds both, and each reader picks its own parts.
        Format::Pem => return Ok((store.clone(), store)),
        Format::Jks => {
            let store = jks(&store, password)?;
            let aliases = store.aliases().into_iter();
            let alias = aliases.filter(|it| store.is_private_key_entry(it)).min();
            let entry =
                store.get_private_key_entry(&alias.context(no_key)?, key_password.as_bytes());
            let entry = entry
                .ok()
                .context("ssl.key.password does not open its key")?;
            let chain = entry.certificate_chain.iter();
            (
                chain.map(|it| it.content.clone()).collect(),
                entry.private_key,
            )
        }
        Format::Pkcs12 => {
            let store = KeyStore::from_pkcs12(&store, password, Pkcs12ImportPolicy::Strict);
            let store = store.ok().context(UNREADABLE)?;
            let (_, entry) = store.private_key_chain().context(no_key)?;
            let chain = entry.certs().iter().map(|it| it.as_der().into());
            (chain.collect(), entry.key().as_der().into())
        }
    };
    Ok((
        encode("CERTIFICATE", chain),
        encode("PRIVATE KEY", vec![key]),
    ))
}

fn jks(bytes: &[u8], password: &str) -> Result<jks::KeyStore> {
    let mut store = jks::KeyStore::new();
    (store.load(bytes, password.as_bytes())).map_err(|_| anyhow!(UNREADABLE))?;
    Ok(store)
}

/// Writes PEM again with its line breaks, which a value in a properties file has lost.
pub fn unfold(text: &str) -> Result<Vec<u8>> {
    let blocks = pem::parse_many(text).ok().filter(|it| !it.is_empty());
    Ok(pem::encode_many(&blocks.context("it is not PEM")?).into())
}

fn encode(tag: &str, blocks: Vec<Vec<u8>>) -> Vec<u8> {
    let blocks = blocks.into_iter().map(|block| Pem::new(tag, block));
    pem::encode_many(&Vec::from_iter(blocks)).into()
}
