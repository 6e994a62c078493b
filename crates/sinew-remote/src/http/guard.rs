//! Who may ask.
//!
//! Any web page that the user has open can send requests to a loopback port, and any other user of the machine can
//! connect to it. The token keeps out both. `Host` is checked against a site that points its own name at 127.0.0.1,
//! and `Origin` against one that has learnt the token.

use constant_time_eq::constant_time_eq;
use hyper::StatusCode;
use hyper::header::{AUTHORIZATION, HOST, ORIGIN};
use hyper::http::request::Parts;

pub fn check(request: &Parts, token: &str) -> Result<(), (StatusCode, &'static str)> {
    let mut hosts = request.headers.get_all(HOST).iter();
    let host = hosts.next().filter(|_| hosts.next().is_none()).and_then(|host| host.to_str().ok());
    let target_is_ours = request.uri.authority().is_none_or(|target| is_loopback(target.as_str()));
    let Some(host) = host.filter(|host| is_loopback(host) && target_is_ours) else {
        return Err((StatusCode::FORBIDDEN, "The inspector answers only to 127.0.0.1 and localhost."));
    };
    let own = format!("http://{host}");
    if request
        .headers
        .get_all(ORIGIN)
        .iter()
        .any(|origin| !origin.as_bytes().eq_ignore_ascii_case(own.as_bytes()))
    {
        return Err((StatusCode::FORBIDDEN, "The inspector does not answer other sites' pages."));
    }
    let in_address =
        request.uri.query().unwrap_or("").split('&').find_map(|pair| pair.strip_prefix("token="));
    let in_header = request.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let in_header =
        in_header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, rest)| rest.trim());
    if in_address
        .into_iter()
        .chain(in_header)
        .any(|given| constant_time_eq(given.as_bytes(), token.as_bytes()))
    {
        return Ok(());
    }
    Err((
        StatusCode::UNAUTHORIZED,
        "The token is missing or wrong. Open the whole address that the program printed, \
         or send its token as `Authorization: Bearer`.",
    ))
}

/// On any port, since a tunnel may end on another.
fn is_loopback(host: &str) -> bool {
    let without_port = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let name = without_port.map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost", "[::1]"].iter().any(|own| own.eq_ignore_ascii_case(name))
}
