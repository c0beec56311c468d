use super::*;

#[test]
fn a_launch_link_gives_the_address_once() {
    let launch = Launch::new("/#token=secret".to_owned());
    let leads_to = |code: &str| launch.redeem(code).headers().get(header::LOCATION).cloned();

    assert_eq!(leads_to("guess"), None);
    assert_eq!(leads_to(&launch.code).unwrap(), "/#token=secret");
    assert_eq!(leads_to(&launch.code), None);
}
