//! What validation finds, as data. The rules under `rules/schema` word it.

use smol_str::SmolStr;

use crate::base::config::Version;
use crate::base::diagnostic::{Assumption, Fix, Label, Safety, Severity};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::schema::Type;

/// One error at one place in an object.
#[derive(Clone, Debug)]
pub struct Violation {
    pub error: SchemaError,
    /// Such as `spec.ports[0].name`, and empty for the object itself. For an unknown or missing
    /// field, it is the path of the map around the field.
    pub path: String,
    pub span: Span,
    pub severity: Severity,
    /// Set if another version of Kubernetes or Flux would judge otherwise.
    pub version: Option<VersionBasis>,
}

/// Why the cluster is taken to run the version that a violation depends on.
#[derive(Clone, Debug)]
pub enum VersionBasis {
    /// The span is that of the pin, and none if the config states the version.
    Pinned(Span),
    Assumed(Assumption),
}

impl Violation {
    pub fn new(error: SchemaError, path: String, span: Span) -> Violation {
        Violation { error, path, span, severity: Severity::Error, version: None }
    }

    /// Lowers the severity to `highest`, unless it is lower already.
    pub fn limit_severity(&mut self, highest: Severity) {
        self.severity = self.severity.min(highest);
    }
}

/// The ways in which the API server can refuse an object. Each has a rule that reports it.
#[derive(Clone, Debug)]
pub enum SchemaError {
    UnknownField(UnknownField),
    MissingField(MissingField),
    WrongType(WrongType),
    InvalidValue(InvalidValue),
    UnknownKind(UnknownKind, Option<Replacement>),
    RemovedApi(RemovedApi, Option<Replacement>),
    DeprecatedApi(DeprecatedApi, Option<Replacement>),
    /// The object fits its schema, and the server's own validation refuses it.
    Rejected(Rejection),
}

#[derive(Clone, Debug)]
pub struct UnknownField {
    pub name: SmolStr,
    pub hint: FieldHint,
}

/// What an unknown field was probably meant to be.
#[derive(Clone, Debug)]
pub enum FieldHint {
    /// Kubernetes has the field from the minor version `first` to `last`.
    InOtherVersions { first: u32, last: u32 },
    /// `is_certain` says that renaming the field to `meant` is the one right answer.
    Typo { meant: String, is_certain: bool },
    /// The field belongs in the map at `path`. If that map is further up, `sibling` is a key of it.
    Misplaced { path: String, sibling: Option<(SmolStr, Span)> },
    /// The name looks like the key of a label or an annotation.
    LabelKey { schema: Span },
    /// Nothing in the schema resembles the field.
    Unrelated { known_fields: Vec<String>, schema: Span },
}

#[derive(Clone, Debug)]
pub enum MissingField {
    /// The object's own `apiVersion` or `kind`, without which it has no schema.
    TypeMeta(&'static str),
    Required {
        name: SmolStr,
        required_at: Span,
        values: AllowedValues,
    },
}

/// What a missing field could be set to.
#[derive(Clone, Debug)]
pub enum AllowedValues {
    Enum(Node),
    Boolean,
    Other,
}

#[derive(Clone, Debug)]
pub struct WrongType {
    pub expected: ExpectedType,
    pub found: FoundType,
    pub hint: Option<TypeHint>,
}

#[derive(Clone, Debug)]
pub enum ExpectedType {
    Quantity,
    AnyOf(Vec<Type>),
}

#[derive(Clone, Copy, Debug)]
pub enum FoundType {
    /// A number with a fraction, where an integer is expected.
    Fraction,
    /// A whole number that does not fit into 64 bits.
    HugeNumber,
    /// As [`Node::type_name`] gives it.
    Named(&'static str),
}

/// How a value probably came to have the wrong type.
#[derive(Clone, Debug)]
pub enum TypeHint {
    NullField,
    NullItem,
    /// The server accepts a list where a CRD asks for a string with a format.
    ListForFormattedString,
    /// YAML reads `{volume-id}` as a map. It may be a blank that someone fills in by hand.
    WordInBraces,
    /// Text such as `NUM_NODES` where no text is allowed. It may be a blank too.
    NameInCapitals,
    /// A skeleton has `{}` where an overlay or a program is to put a number or a quantity.
    EmptyMap,
    /// An alias copies a value that has no quotes at its anchor.
    UnquotedAlias {
        anchor: Span,
    },
    /// Flux has substituted a variable whose value has no quotes.
    UnquotedVariable,
    /// A string lacks its quotes. `written` is its text, if a message may repeat that.
    Unquoted {
        written: Option<String>,
        origin: UnquotedOrigin,
    },
    /// A number or boolean is written in quotes. `unquoted` is text that can safely replace it.
    Quoted {
        unquoted: Option<(Span, String)>,
    },
    /// A number or boolean gets quotes from a template, or from the value that it replaces.
    QuotedElsewhere,
    /// `yes`, `no`, `on` or `off`, read as a string.
    WordForBoolean,
    ScalarForList,
    /// Such as `key:value` or `key=value`.
    TextForMap,
    /// A map, where a list of `name` and `value` pairs is expected.
    MapForNamedValues,
    MapForList,
    /// An item of a list of strings holds `: `.
    MapForStringItem,
    CollectionForString,
    ListForMap,
}

#[derive(Clone, Copy, Debug)]
pub enum UnquotedOrigin {
    /// The value is written in this very field, at this span.
    InPlace(Span),
    Template,
    /// The value is copied here, or is not written as it is read.
    Elsewhere,
}

#[derive(Clone, Debug)]
pub enum InvalidValue {
    /// `schema` is where the constraint is written.
    Constraint {
        value: ShownValue,
        constraint: Constraint,
        schema: Span,
    },
    Format {
        value: ShownValue,
        format: ValueFormat,
        is_in_secret: bool,
    },
    /// `keys` are the fields that tell items apart, and none for a set. `values` are theirs, if a
    /// message may repeat them.
    DuplicateItem {
        keys: Vec<SmolStr>,
        values: Option<Vec<String>>,
        first: Span,
    },
    Choice(BrokenChoice),
    /// The `kind` of an object inside another.
    EmbeddedKind,
    /// The `apiVersion` of an object inside another.
    EmbeddedApiVersion,
    CelRule(BrokenCelRule),
}

/// A value as a message may show it.
#[derive(Clone, Debug)]
pub struct ShownValue {
    /// None for a secret, a collection, or text that is too long to repeat.
    pub text: Option<String>,
    pub span: Span,
}

/// A keyword of a schema that restricts values, with its argument.
#[derive(Clone, Debug)]
pub enum Constraint {
    Enum(Node),
    Const(Node),
    Pattern(Node),
    MultipleOf(Node),
    Minimum(Node),
    Maximum(Node),
    ExclusiveMinimum(Node),
    ExclusiveMaximum(Node),
    MinSize(usize, SizeUnit),
    MaxSize(usize, SizeUnit),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SizeUnit {
    Characters,
    Items,
    Fields,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueFormat {
    Int32,
    Quantity,
    Base64,
    Date,
    Time,
    MicroTime,
    Duration,
    Ipv4,
    Ipv6,
    Cidr,
    Uri,
    Email,
    Hostname,
    Mac,
    Uuid { version: Option<u8> },
    BsonObjectId,
    HexColor,
}

/// An `anyOf`, `oneOf` or `not` that a value does not satisfy.
#[derive(Clone, Debug)]
pub struct BrokenChoice {
    pub keyword: ChoiceKeyword,
    /// The fields that each branch requires, if the branches do nothing but require fields.
    pub required_fields: Option<Vec<Vec<String>>>,
    pub matching_branches: usize,
    pub schema: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChoiceKeyword {
    AnyOf,
    OneOf,
    Not,
}

#[derive(Clone, Debug)]
pub struct BrokenCelRule {
    /// The item of `x-kubernetes-validations`.
    pub rule: Node,
    pub outcome: CelOutcome,
}

#[derive(Clone, Debug)]
pub enum CelOutcome {
    /// The rule is false. `computed_message` is what its `messageExpression` gives.
    False { computed_message: Option<String> },
    /// The rule's expression fails.
    Failed { reason: String },
}

#[derive(Clone, Debug)]
pub enum UnknownKind {
    /// The API version has the kind from this minor version of Kubernetes on.
    NotYetServed {
        since: u32,
    },
    NotServedByCrd(ServedVersions),
    /// The kind exists under another API version.
    WrongApiVersion,
    /// The API version is one of Kubernetes or Flux, and has no such kind.
    NotInApiVersion,
    /// No CRD of the group defines the kind, and one defines a kind with a similar name.
    NoCrd {
        similar: Span,
    },
}

#[derive(Clone, Debug)]
pub enum RemovedApi {
    InRelease(Release),
    NotServedByCrd(ServedVersions),
}

#[derive(Clone, Debug)]
pub enum DeprecatedApi {
    RemovedIn(Release),
    /// A more stable version exists, and no release is known to remove this one.
    Superseded,
    /// The kind itself is deprecated from this release on.
    Kind(Release),
    /// `warning` is the CRD's `deprecationWarning`.
    ByCrd {
        warning: Option<String>,
        span: Span,
    },
}

/// A release of Kubernetes or Flux.
#[derive(Clone, Copy, Debug)]
pub struct Release {
    pub product: &'static str,
    pub version: Version,
}

/// The versions that a CRD serves.
#[derive(Clone, Debug)]
pub struct ServedVersions {
    pub names: Vec<String>,
    pub span: Span,
}

/// What to write in place of an object's `apiVersion` or `kind`.
#[derive(Clone, Debug)]
pub struct Replacement {
    pub text: String,
    /// None if `--fix` must not write it, as when something else may be meant as well.
    pub fix: Option<Safety>,
}

/// One reason for which the server refuses an object.
#[derive(Clone, Debug)]
pub struct Rejection {
    /// Such as `spec.ports[0].name`.
    pub path: String,
    pub span: Span,
    pub kind: RejectionKind,
    /// Follows the path in a sentence.
    pub reason: String,
    pub help: Option<String>,
    pub fix: Option<Fix>,
    /// The other side of a conflict.
    pub other: Option<Label>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RejectionKind {
    InvalidValue,
    /// The value is invalid under the server's default flags, which a cluster may change.
    InvalidByDefault,
    InvalidKey,
    /// The field must not be set here.
    Forbidden,
    /// The field contradicts another.
    Conflict,
    Duplicate,
    /// The field, or another that it needs, is not set.
    Missing,
    /// The field names something that the object does not define.
    Undefined,
}

impl RejectionKind {
    /// Whether something is not there. It may be written under a wrong key, or come from elsewhere.
    pub fn is_absence(self) -> bool {
        matches!(self, RejectionKind::Missing | RejectionKind::Undefined)
    }
}
