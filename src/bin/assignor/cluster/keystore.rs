//! Reads key stores, trust stores and PEM files into the PEM that the client library takes.

use anyhow::{Context, Result, bail, ensure};
use p12_keystore::{KeyStore, Pkcs12Archive, Pkcs12ImportPolicy};
use pem::Pem;
use pkcs8::der::Encode;
use pkcs8::{EncryptedPrivateKeyInfoRef, PrivateKeyInfoRef};
use x509_parser::x509::X509Version;

const UNREADABLE: &str =
    "the password is wrong or missing, or the file is damaged or of another kind";
const NO_KEY: &str = "it holds no private key";

/// Gives the certificates and keys of a store. As in Java, the content tells its format, whatever
/// its name or declared type. Keys are left out unless there is a `key_password`.
pub fn open(store: &[u8], password: &str, key_password: Option<&str>) -> Result<Vec<Pem>> {
    let certificate = |der: &[u8]| Pem::new("CERTIFICATE", der);
    let key = |der: &[u8]| Pem::new("PRIVATE KEY", der);
    let blocks: Vec<Pem> = if store.starts_with(&[0xfe, 0xed, 0xfe, 0xed]) {
        let mut jks = jks::KeyStore::new();
        match jks.load(store, password.as_bytes()) {
            Ok(()) => {}
            // The password only guards the checksum, which Java skips if it is given none.
            Err(jks::KeyStoreError::InvalidDigest) if password.is_empty() => {}
            Err(_) => bail!(UNREADABLE),
        }
        let aliases = jks.aliases().into_iter();
        if let Some(key_password) = key_password {
            let alias = aliases.filter(|alias| jks.is_private_key_entry(alias));
            let alias = alias.min().context(NO_KEY)?;
            let entry = jks.get_private_key_entry(&alias, key_password.as_bytes());
            let entry = (entry.ok()).context("ssl.key.password does not open its key")?;
            let chain = entry.certificate_chain.iter();
            let chain = chain.map(|link| certificate(&link.content));
            chain.chain([key(&entry.private_key)]).collect()
        } else {
            let entries = aliases.flat_map(|alias| jks.get_trusted_certificate_entry(&alias));
            (entries.map(|entry| certificate(&entry.certificate.content))).collect()
        }
    } else if store.windows(10).any(|text| text == b"-----BEGIN") {
        pem::parse_many(store).ok().context("its PEM is damaged")?
    } else if key_password.is_some() {
        let store = KeyStore::from_pkcs12(store, password, Pkcs12ImportPolicy::Strict);
        let store = store.ok().context(UNREADABLE)?;
        let (_, entry) = store.private_key_chain().context(NO_KEY)?;
        let chain = entry.certs().iter().map(|link| certificate(link.as_der()));
        chain.chain([key(entry.key().as_der())]).collect()
    } else {
        let archive = Pkcs12Archive::from_pkcs12(store, password).ok();
        let bags = archive.context(UNREADABLE)?.certs;
        Vec::from_iter(bags.iter().map(|bag| certificate(bag.cert.as_der())))
    };
    Ok(blocks)
}

/// Gives the certificates among `blocks` as PEM.
pub fn certificates(mut blocks: Vec<Pem>) -> Result<String> {
    blocks.retain(|block| block.tag() == "CERTIFICATE");
    ensure!(!blocks.is_empty(), "it holds no certificate");
    Ok(pem::encode_many(&blocks))
}

/// Gives the client's certificate chain and its private key as PEM.
pub fn identity(blocks: Vec<Pem>, key_password: &str) -> Result<(String, String)> {
    let find = |tag| blocks.iter().find(|block| block.tag().ends_with(tag));
    let leaf = find("CERTIFICATE").context("it holds no certificate")?;
    let leaf = x509_parser::parse_x509_certificate(leaf.contents()).ok();
    let (_, leaf) = leaf.context("its certificate is damaged")?;
    ensure!(
        leaf.version() == X509Version::V3,
        "its certificate is of X.509 version 1, and our TLS library takes only version 3; have it \
         signed again with an extension, as in `openssl x509 -req -in client.csr -CA ca.pem -CAkey \
         ca.key -extfile <(echo basicConstraints=CA:FALSE) -out client.pem`"
    );
    let key = decrypt(find("PRIVATE KEY").context(NO_KEY)?, key_password)?;
    let key = with_public_part(&key, &leaf.public_key().subject_public_key.data).unwrap_or(key);
    Ok((certificates(blocks)?, pem::encode(&key)))
}

fn decrypt(key: &Pem, password: &str) -> Result<Pem> {
    const OLD_CIPHER: &str = "its key is encrypted in an old way that we cannot read; convert it \
                              with `openssl pkcs8 -topk8 -v2 aes256 -in old.key -out new.key`";
    ensure!(key.headers().get("Proc-Type").is_none(), OLD_CIPHER);
    if key.tag() != "ENCRYPTED PRIVATE KEY" {
        return Ok(key.clone());
    }
    let info = EncryptedPrivateKeyInfoRef::try_from(key.contents()).ok();
    let info = info.filter(|info| info.encryption_algorithm.pbes2().is_some());
    let info = info.context(OLD_CIPHER)?;
    let plain = info.decrypt(password).ok();
    let plain = plain.context("its key is encrypted, and ssl.key.password does not open it")?;
    Ok(Pem::new("PRIVATE KEY", plain.as_bytes()))
}

/// `keytool` leaves the public part out of an EC key, and the TLS library needs it.
fn with_public_part(key: &Pem, public: &[u8]) -> Option<Pem> {
    let info = PrivateKeyInfoRef::try_from(key.contents()).ok()?;
    let mut curve_key = sec1::EcPrivateKey::try_from(info.private_key.as_bytes()).ok()?;
    curve_key.public_key.get_or_insert(public);
    Some(Pem::new("EC PRIVATE KEY", curve_key.to_der().ok()?))
}
