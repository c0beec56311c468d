//! TLS, with the meanings that libpq gives to `sslmode` and its files.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
    sync::Arc,
};

use rustls::{
    ClientConfig, RootCertStore,
    client::{WebPkiServerVerifier, danger::ServerCertVerifier},
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    sign::{CertifiedKey, SingleCertAndKey},
};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{
    address::malformed,
    certificate::{Verifier, public_key},
};
use crate::store::{Result, StoreError};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Disable,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

/// What a URL says about TLS.
#[derive(Default)]
pub(super) struct Tls {
    pub mode: Option<Mode>,
    pub trusts_system: bool,
    pub roots: Option<PathBuf>,
    pub certificate: Option<PathBuf>,
    pub key: Option<PathBuf>,
}

impl Mode {
    /// The driver decides only whether to encrypt. [`Verifier`] does the rest.
    pub fn for_driver(self) -> SslMode {
        match self {
            Self::Disable => SslMode::Disable,
            Self::Prefer => SslMode::Prefer,
            Self::Require | Self::VerifyCa | Self::VerifyFull => SslMode::Require,
        }
    }
}

impl Tls {
    pub fn mode(&self) -> Mode {
        self.mode.unwrap_or(if self.trusts_system { Mode::VerifyFull } else { Mode::Prefer })
    }

    pub fn connector(&self) -> Result<MakeRustlsConnect> {
        #[expect(
            deprecated,
            reason = "ring lacks only post-quantum key exchange, and is far lighter to build"
        )]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let verifier = Arc::new(self.verifier(Arc::clone(&crypto))?);
        let builder = ClientConfig::builder_with_provider(Arc::clone(&crypto))
            .with_safe_default_protocol_versions()
            .map_err(malformed)?
            .dangerous()
            .with_custom_certificate_verifier(verifier);
        let mut config = match (&self.certificate, &self.key) {
            (None, None) => builder.with_no_client_auth(),
            (Some(chain), Some(key)) => {
                let identity = SingleCertAndKey::from(client_identity(chain, key, &crypto)?);
                builder.with_client_cert_resolver(Arc::new(identity))
            }
            _ => return Err(malformed("`sslcert` and `sslkey` go together")),
        };
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(MakeRustlsConnect::new(config))
    }

    fn verifier(&self, crypto: Arc<CryptoProvider>) -> Result<Verifier> {
        let (mode, mut pinned) = (self.mode(), Vec::new());
        let authority: Option<Arc<dyn ServerCertVerifier>> = match &self.roots {
            Some(path) => {
                pinned = certificates(path)?;
                let mut roots = RootCertStore::empty();
                roots.add_parsable_certificates(pinned.iter().cloned());
                let builder =
                    WebPkiServerVerifier::builder_with_provider(roots.into(), crypto.clone());
                Some(builder.build().map_err(|cause| unreadable(path, cause))?)
            }
            None if mode == Mode::VerifyFull => Some(Arc::new(
                rustls_platform_verifier::Verifier::new(crypto.clone()).map_err(malformed)?,
            )),
            // Anyone can get a certificate from a public authority, for a name of their own.
            None if mode == Mode::VerifyCa || self.trusts_system => {
                return Err(malformed(
                    "give `sslrootcert` a file, or set `sslmode` to verify-full",
                ));
            }
            None => None,
        };
        let algorithms = crypto.signature_verification_algorithms;
        Ok(Verifier { authority, roots: pinned, checks_name: mode == Mode::VerifyFull, algorithms })
    }
}

/// rustls would pair these itself, but not for a certificate of version 1.
fn client_identity(chain: &Path, key: &Path, crypto: &CryptoProvider) -> Result<CertifiedKey> {
    let secret = PrivateKeyDer::from_pem_file(key).map_err(|cause| unreadable(key, cause))?;
    let signer =
        crypto.key_provider.load_private_key(secret).map_err(|cause| unreadable(key, cause))?;
    let identity = CertifiedKey::new(certificates(chain)?, signer);
    let certified = identity.end_entity_cert().and_then(public_key);
    let certified = certified.map_err(|cause| unreadable(chain, cause))?;
    if identity.key.public_key().is_some_and(|own| own != certified) {
        return Err(malformed("`sslkey` is not the key of `sslcert`"));
    }
    Ok(identity)
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect)
        .map_err(|cause| unreadable(path, cause))
}

fn unreadable(path: &Path, cause: impl Display) -> StoreError {
    malformed(format!("cannot use {}: {cause}", path.display()))
}
