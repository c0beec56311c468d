use super::secrets::mask;

#[test]
fn likely_secrets_are_masked() {
    let key = format!("sk-ant-{}", "a1B2".repeat(8));
    let pem =
        ["-----BEGIN RSA PRIVATE", " KEY-----\nMIIE\nabc\n-----END RSA PRIVATE KEY-----"].concat();
    for (text, masked) in [
        (format!("use {key} here").as_str(), "use [masked] here"),
        (&format!("{pem} is it"), "[masked] is it"),
        ("postgres://app:s3cr@t@db/x", "postgres://app:[masked]@db/x"),
        ("export DB_PASSWORD=swordfish", "export DB_PASSWORD=[masked]"),
        ("AWS_SECRET_ACCESS_KEY=wJal/rXUt+nFEMI", "AWS_SECRET_ACCESS_KEY=[masked]"),
        (r#"{"api_key": "abcdefgh"}"#, r#"{"api_key": "[masked]"}"#),
        ("The password is hunter22.", "The password is [masked]."),
        ("-H 'Authorization: Bearer 0123456789abcdef01'", "-H 'Authorization: Bearer [masked]'"),
    ] {
        assert_eq!(mask(text), masked);
    }
}

#[test]
fn talk_of_secrets_is_not() {
    for text in [
        "The token is expired, and the password is required.",
        "Add basic validation to the secret manager and token refresh.",
        "API_KEY=$OPENAI_API_KEY http://localhost:8080/a@b task-runner-configuration-file",
    ] {
        assert_eq!(mask(text), text);
    }
}
