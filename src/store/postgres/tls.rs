//! TLS, with the meanings that libpq gives to `sslmode` and its files.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
    sync::Arc,
};

use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_name,
    },
    crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature},
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::address::malformed;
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
        let builder = ClientConfig::builder_with_provider(crypto)
            .with_safe_default_protocol_versions()
            .map_err(malformed)?
            .dangerous()
            .with_custom_certificate_verifier(verifier);
        let mut config = match (&self.certificate, &self.key) {
            (None, None) => builder.with_no_client_auth(),
            (Some(chain), Some(key)) => {
                let key =
                    PrivateKeyDer::from_pem_file(key).map_err(|cause| unreadable(key, cause))?;
                builder.with_client_auth_cert(certificates(chain)?, key).map_err(malformed)?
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
        Ok(Verifier { authority, pinned, checks_name: mode == Mode::VerifyFull, crypto })
    }
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect)
        .map_err(|cause| unreadable(path, cause))
}

fn unreadable(path: &Path, cause: impl Display) -> StoreError {
    malformed(format!("cannot use {}: {cause}", path.display()))
}

/// Checks as much of a server's certificate as the mode asks for.
#[derive(Debug)]
struct Verifier {
    /// None takes any certificate, so the connection is encrypted and no more.
    authority: Option<Arc<dyn ServerCertVerifier>>,
    /// A self-signed server shows one of these itself, which rustls takes for no valid chain.
    pinned: Vec<CertificateDer<'static>>,
    checks_name: bool,
    crypto: Arc<CryptoProvider>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let checked = match &self.authority {
            None => Ok(()),
            Some(_) if self.pinned.iter().any(|pinned| pinned == certificate) => {
                verify_server_name(&ParsedCertificate::try_from(certificate)?, name)
            }
            Some(authority) => {
                authority.verify_server_cert(certificate, chain, name, ocsp, now).map(drop)
            }
        };
        match checked {
            // The name is checked last, so the chain is good.
            Err(Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            )) if !self.checks_name => {}
            checked => checked?,
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(
            message,
            certificate,
            signature,
            &self.crypto.signature_verification_algorithms,
        )
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(
            message,
            certificate,
            signature,
            &self.crypto.signature_verification_algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.crypto.signature_verification_algorithms.supported_schemes()
    }
}
