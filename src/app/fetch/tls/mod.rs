//! TLS with the roots and the client certificate that Helm would use for a server.

mod connector;
mod verifier;

use std::sync::{Arc, LazyLock};

pub use connector::TlsConnector;
use rustls::ClientConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use verifier::{Roots, Verifier};

use super::credentials::Repository;

static SYSTEM_ROOTS: LazyLock<Arc<Roots>> = LazyLock::new(|| {
    let certificates = rustls_native_certs::load_native_certs().certs;
    // Falls back to Mozilla's roots if the system has no CA certificates.
    Arc::new(if certificates.is_empty() { Roots::mozilla() } else { Roots::new(certificates) })
});

/// `repository` is what the user gave `helm repo add` for the server.
pub fn connector(repository: Option<&Repository>) -> Result<TlsConnector, String> {
    let roots = match repository {
        Some(repository) if repository.skips_verification => None,
        Some(Repository { ca_file: Some(ca_file), .. }) => Some(Arc::new(Roots::new(read_certificates(ca_file)?))),
        _ => Some(SYSTEM_ROOTS.clone()),
    };
    #[expect(
        deprecated,
        reason = "the other provider adds post-quantum key exchange, and a large C library to every build"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let verifier = Verifier { roots, algorithms: provider.signature_verification_algorithms };
    let builder = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let config = match repository {
        Some(Repository { cert_file: Some(cert_file), key_file, .. }) => {
            let key_file = key_file.as_deref().unwrap_or_default();
            let key =
                PrivateKeyDer::from_pem_slice(&read(key_file)?).map_err(|_| format!("{key_file} holds no key"))?;
            builder
                .with_client_auth_cert(read_certificates(cert_file)?, key)
                .map_err(|error| format!("{key_file} cannot be used with {cert_file}: {error}"))?
        }
        _ => builder.with_no_client_auth(),
    };
    Ok(TlsConnector(Arc::new(config)))
}

fn read(file: &str) -> Result<Vec<u8>, String> {
    std::fs::read(file).map_err(|error| format!("cannot read {file}: {error}"))
}

fn read_certificates(file: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let certificates: Vec<_> = CertificateDer::pem_slice_iter(&read(file)?).flatten().collect();
    if certificates.is_empty() { Err(format!("{file} holds no certificate")) } else { Ok(certificates) }
}
