//! Fixed stand-ins for what is random in Helm, so that runs and diffs repeat. They have the right
//! shape and are worthless as secrets: the keys and certificates are not even real ones.

use data_encoding::{BASE64, HEXLOWER};

use super::crypto::certificate;
use super::{Function, function};
use crate::lang::go::time::Time;
use crate::lang::template::failure::{Outcome, broken};
use crate::lang::template::{Machine, Value};

const ALPHANUMERIC: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

#[derive(Default)]
pub struct StandIns {
    state: u64,
    pub used: bool,
}

impl StandIns {
    /// Each file has a sequence of its own, so that a change in one leaves the others' values alone.
    pub fn start(&mut self, seed: &str, file: &str) {
        self.state = seed
            .bytes()
            .chain(file.bytes())
            .fold(0, |hash: u64, byte| hash.wrapping_mul(257).wrapping_add(byte.into()));
    }

    /// From the SplitMix64 generator.
    pub fn below(&mut self, limit: u64) -> u64 {
        self.used = true;
        self.state = self.state.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        (mixed ^ (mixed >> 31)) % limit
    }

    /// The start of 2026.
    pub fn now(&mut self) -> Time {
        self.used = true;
        Time::from_unix(1_767_225_600)
    }
}

pub const FUNCTIONS: &[Function] = &[
    function("randAlphaNum", "i", |m, a| Ok(text(m, ALPHANUMERIC, a[0].int())?.into())),
    function("randAlpha", "i", |m, a| Ok(text(m, &ALPHANUMERIC[..52], a[0].int())?.into())),
    function("randNumeric", "i", |m, a| Ok(text(m, &ALPHANUMERIC[52..], a[0].int())?.into())),
    // Helm's may hold any printable character. One that breaks the YAML around it must not be chosen for good.
    function("randAscii", "i", |m, a| Ok(text(m, &ALPHANUMERIC[..52], a[0].int())?.into())),
    function("randBytes", "i", |m, a| Ok(BASE64.encode(&bytes(m, a[0].int())?).into())),
    function("randInt", "ii", |m, a| match (a[0].int(), a[1].int()) {
        (low, high) if low < high => {
            Ok(crate::lang::template::Data::Int(low.wrapping_add_unsigned(m.stand_ins.below(high.abs_diff(low))))
                .into())
        }
        _ => broken("`randInt` needs a lower and then a higher number"),
    }),
    function("shuffle", "s", |m, a| {
        let mut letters: Vec<char> = a[0].str().chars().collect();
        for index in 1..letters.len() {
            letters.swap(index, m.stand_ins.below(index as u64 + 1) as usize);
        }
        Ok(letters.into_iter().collect::<String>().into())
    }),
    function("uuidv4", "", |m, _| {
        let hex = HEXLOWER.encode(&bytes(m, 15)?);
        Ok(format!("{}-{}-4{}-a{}-{}", &hex[..8], &hex[8..12], &hex[12..15], &hex[15..18], &hex[18..]).into())
    }),
    function("bcrypt", "s", |m, _| Ok(bcrypt(m)?.into())),
    function("htpasswd", "ss", |m, a| match a[0].str() {
        user if user.contains(':') => Ok(format!("invalid username: {user}").into()),
        user => Ok(format!("{user}:{}", bcrypt(m)?).into()),
    }),
    function("genPrivateKey", "s", |m, a| match a[0].str() {
        "" | "rsa" => Ok(pem(m, "RSA PRIVATE KEY")?.into()),
        "dsa" => Ok(pem(m, "DSA PRIVATE KEY")?.into()),
        "ecdsa" => Ok(pem(m, "EC PRIVATE KEY")?.into()),
        "ed25519" => Ok(pem(m, "PRIVATE KEY")?.into()),
        other => Ok(format!("Unknown type {other}").into()),
    }),
    function("genCA", "si", |m, _| signed(m, None)),
    function("genCAWithKey", "sis", |m, a| signed(m, a.last())),
    function("genSelfSignedCert", "sLLi", |m, _| signed(m, None)),
    function("genSelfSignedCertWithKey", "sLLis", |m, a| signed(m, a.last())),
    function("genSignedCert", "sLLiv", |m, a| authority(&a[4]).and_then(|()| signed(m, None))),
    function("genSignedCertWithKey", "sLLivs", |m, a| authority(&a[4]).and_then(|()| signed(m, a.last()))),
];

fn bytes(m: &mut Machine, count: i64) -> Outcome<Vec<u8>> {
    m.spend(count.max(0) as usize)?;
    Ok((0..count).map(|_| m.stand_ins.below(256) as u8).collect())
}

fn text(m: &mut Machine, alphabet: &str, count: i64) -> Outcome<String> {
    Ok(bytes(m, count)?
        .into_iter()
        .map(|byte| char::from(alphabet.as_bytes()[usize::from(byte) % alphabet.len()]))
        .collect())
}

fn bcrypt(m: &mut Machine) -> Outcome<String> {
    Ok(format!("$2a$10${}", text(m, ALPHANUMERIC, 53)?))
}

fn pem(m: &mut Machine, label: &str) -> Outcome<String> {
    let body = BASE64.encode(&[b"a stand-in made by seaworthy ".to_vec(), bytes(m, 19)?].concat());
    Ok(format!("-----BEGIN {label}-----\n{body}\n-----END {label}-----\n"))
}

fn authority(value: &Value) -> Outcome<()> {
    match value.type_name() {
        "sprig.certificate" => Ok(()),
        _ => broken(format!(
            "a certificate is signed with the result of `genCA` or `buildCustomCert`, not with {}",
            value.describe()
        )),
    }
}

fn signed(m: &mut Machine, key: Option<&Value>) -> Outcome<Value> {
    let key = key.map_or_else(|| pem(m, "RSA PRIVATE KEY"), |key| Ok(key.str().to_owned()))?;
    Ok(certificate(pem(m, "CERTIFICATE")?, key))
}
