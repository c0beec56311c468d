//! Checking as much of a server's certificate as `sslmode` asks for.
//!
//! rustls reads only version 3 of X.509. The recipe in PostgreSQL's manual makes version 1, which
//! has no extensions, and so can be checked here: by its dates and its issuer's signature.

use std::{io, sync::Arc};

use rustls::{
    CertificateError, DigitallySignedStruct, Error, OtherError, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_name,
    },
    crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key},
    pki_types::{
        CertificateDer, ServerName, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer,
        UnixTime,
    },
    server::ParsedCertificate,
};
use webpki::RawPublicKeyEntity;
use x509_cert::{
    Certificate, Version,
    der::{Decode, Encode},
    ext::pkix::SubjectAltName,
};

#[derive(Debug)]
pub(super) struct Verifier {
    /// None takes any certificate, so the connection is encrypted and no more.
    pub authority: Option<Arc<dyn ServerCertVerifier>>,
    /// Those of `sslrootcert`.
    pub roots: Vec<CertificateDer<'static>>,
    pub checks_name: bool,
    pub algorithms: WebPkiSupportedAlgorithms,
}

/// Faults that rustls has no words for.
#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error(
        "it has no subjectAltName, and `sslmode=verify-full` does not take a name from the common \
         name (CN); issue it again with `subjectAltName=DNS:HOST`, or use `sslmode=verify-ca`"
    )]
    OnlyCommonName,
    #[error(
        "it is of X.509 version 1, and nothing in `sslrootcert` signed it; add its issuer to that \
         file, also if that is an intermediate"
    )]
    IssuerNotInRoots,
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Other(OtherError(Arc::new(fault)))
    }
}

/// Why a connection failed, if it was for the server's certificate.
pub(super) fn refusal(error: &io::Error) -> Option<String> {
    match error.get_ref()?.downcast_ref()? {
        Error::Other(fault) => Some(fault.to_string()),
        Error::InvalidCertificate(cause) => {
            Some(format!("{cause}; check the host, `sslmode` and `sslrootcert`"))
        }
        _ => None,
    }
}

impl Verifier {
    fn verify_version_1(&self, certificate: &Certificate, now: UnixTime) -> Result<(), Error> {
        let fields = &certificate.tbs_certificate;
        if now.as_secs() < fields.validity.not_before.to_unix_duration().as_secs() {
            return Err(CertificateError::NotValidYet.into());
        }
        if now.as_secs() > fields.validity.not_after.to_unix_duration().as_secs() {
            return Err(CertificateError::Expired.into());
        }
        let (signed, signature) = (encode(fields)?, certificate.signature.raw_bytes());
        let is_issuer = |root| {
            public_key(root).is_ok_and(|key| signs(&key, self.algorithms.all, &signed, signature))
        };
        if self.roots.iter().any(is_issuer) { Ok(()) } else { Err(Fault::IssuerNotInRoots.into()) }
    }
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
        let Some(authority) = &self.authority else { return Ok(ServerCertVerified::assertion()) };
        let parsed = decode(certificate).ok();
        let names = parsed.as_ref().map(|parsed| parsed.tbs_certificate.get::<SubjectAltName>());
        if self.checks_name && matches!(names, Some(Ok(None))) {
            return Err(Fault::OnlyCommonName.into());
        }
        // A self-signed server shows the root itself, which rustls takes for no valid chain.
        let is_root = self.roots.iter().any(|root| root == certificate);
        let checked = match parsed.filter(|parsed| parsed.tbs_certificate.version == Version::V1) {
            _ if is_root && !self.checks_name => Ok(()),
            _ if is_root => verify_server_name(&ParsedCertificate::try_from(certificate)?, name),
            Some(old) if !self.checks_name => self.verify_version_1(&old, now),
            _ => authority.verify_server_cert(certificate, chain, name, ocsp, now).map(drop),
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
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = public_key(certificate)?;
        let is_valid = self.algorithms.mapping.iter().any(|(scheme, algorithms)| {
            *scheme == signed.scheme && signs(&key, algorithms, message, signed.signature())
        });
        is_valid
            .then(HandshakeSignatureValid::assertion)
            .ok_or(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = public_key(certificate)?;
        verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

/// The key of a certificate of any version.
pub(super) fn public_key(
    certificate: &CertificateDer<'_>,
) -> Result<SubjectPublicKeyInfoDer<'static>, Error> {
    // rustls forgives some quirks of version 3 that the stricter parser does not.
    match ParsedCertificate::try_from(certificate) {
        Ok(parsed) => Ok(parsed.subject_public_key_info()),
        Err(_) => Ok(encode(&decode(certificate)?.tbs_certificate.subject_public_key_info)?.into()),
    }
}

/// Whether `signature` is that of `key` over `message`, by one of `algorithms`.
fn signs(
    key: &SubjectPublicKeyInfoDer<'_>,
    algorithms: &[&dyn SignatureVerificationAlgorithm],
    message: &[u8],
    signature: &[u8],
) -> bool {
    RawPublicKeyEntity::try_from(key).is_ok_and(|key| {
        algorithms
            .iter()
            .any(|algorithm| key.verify_signature(*algorithm, message, signature).is_ok())
    })
}

fn decode(certificate: &CertificateDer<'_>) -> Result<Certificate, Error> {
    Certificate::from_der(certificate).or(Err(CertificateError::BadEncoding.into()))
}

fn encode(value: &impl Encode) -> Result<Vec<u8>, Error> {
    value.to_der().or(Err(CertificateError::BadEncoding.into()))
}
