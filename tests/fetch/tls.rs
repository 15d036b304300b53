//! The certificates in `fixtures/tls`, as a server uses them.

use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{RootCertStore, ServerConfig};

pub fn certificate(name: &str) -> String {
    format!("{}/fixtures/tls/{name}.pem", env!("CARGO_MANIFEST_DIR"))
}

pub fn key() -> String {
    format!("{}/fixtures/tls/server.key", env!("CARGO_MANIFEST_DIR"))
}

/// Shows the certificate `served`, whether or not the server's key belongs to it. With `client_authority`, a client
/// must show a certificate which that has issued.
pub fn config(served: &str, client_authority: Option<&str>) -> ServerConfig {
    #[expect(deprecated, reason = "the only provider that is built")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let read = |name: &str| CertificateDer::from_pem_file(certificate(name)).unwrap();
    let signer = provider.key_provider.load_private_key(PrivateKeyDer::from_pem_file(key()).unwrap()).unwrap();
    let clients = client_authority.map_or_else(WebPkiClientVerifier::no_client_auth, |authority| {
        let mut roots = RootCertStore::empty();
        roots.add(read(authority)).unwrap();
        WebPkiClientVerifier::builder_with_provider(Arc::new(roots), provider.clone()).build().unwrap()
    });
    ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_client_cert_verifier(clients)
        .with_cert_resolver(Arc::new(SingleCertAndKey::from(CertifiedKey::new(vec![read(served)], signer))))
}
