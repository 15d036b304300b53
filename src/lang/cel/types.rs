//! CEL's types, without their parameters.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// Any.
    Dyn,
    Null,
    Bool,
    Int,
    Uint,
    Double,
    String,
    Bytes,
    List,
    Map,
    Optional,
    Timestamp,
    Duration,
    #[allow(clippy::enum_variant_names, reason = "CEL calls it so")]
    Type,
    Quantity,
    Url,
    Ip,
    Cidr,
    Semver,
    Format,
}

const NAMES: [(Type, &str); 19] = [
    (Type::Null, "null_type"),
    (Type::Bool, "bool"),
    (Type::Int, "int"),
    (Type::Uint, "uint"),
    (Type::Double, "double"),
    (Type::String, "string"),
    (Type::Bytes, "bytes"),
    (Type::List, "list"),
    (Type::Map, "map"),
    (Type::Optional, "optional_type"),
    (Type::Timestamp, "google.protobuf.Timestamp"),
    (Type::Duration, "google.protobuf.Duration"),
    (Type::Type, "type"),
    (Type::Quantity, "kubernetes.Quantity"),
    (Type::Url, "kubernetes.URL"),
    (Type::Ip, "net.IP"),
    (Type::Cidr, "net.CIDR"),
    (Type::Semver, "kubernetes.Semver"),
    (Type::Format, "kubernetes.NamedFormat"),
];

impl Type {
    pub fn named(name: &str) -> Option<Type> {
        NAMES.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        NAMES.iter().find(|row| row.0 == self).map_or("dyn", |row| row.1)
    }

    /// Whether an expression of the other type may stand where this one is wanted.
    pub fn admits(self, other: Type) -> bool {
        use Type::{Bool, Bytes, Double, Dyn, Int, List, Map, Null, String, Uint};
        match (self, other) {
            (Dyn, _) | (_, Dyn) => true,
            (Null, other) | (other, Null) => !matches!(other, Bool | Int | Uint | Double | String | Bytes | List | Map),
            _ => self == other,
        }
    }
}
