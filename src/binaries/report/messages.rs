//! The messages of a report. Each struct declares only the fields that are needed.

use crate::base::Result;
use crate::binaries::damaged;
use prost::Message;
use prost::bytes::Bytes;

/// The numbers of the fields that are also read or written one by one.
pub(super) mod tag {
    pub(crate) const SOURCE_COUNT: u64 = 1;
    pub(crate) const PAYLOAD_SIZE: u64 = 5;

    pub(crate) const REFERENCE: u64 = 1;
    pub(crate) const CUBIN: u64 = 4;
    pub(crate) const IMPORTED: u64 = 8;
    pub(crate) const PLACEMENTS: u64 = 9;

    pub(crate) const FILE: u64 = 1;
    pub(crate) const PATH: u64 = 1;
    pub(crate) const CONTENT: u64 = 2;

    pub(crate) const FUNCTION: u64 = 1;
    pub(crate) const OBJECT: u64 = 2;
    pub(crate) const SYMBOL: u64 = 3;

    pub(crate) const MANGLED: u64 = 5;
    pub(crate) const SOURCE: u64 = 15;

    pub(crate) const METRIC_NAME: u64 = 1;
}

pub(super) fn decode<M: Message + Default>(bytes: &[u8]) -> Result<M> {
    M::decode(bytes).map_err(damaged)
}

#[derive(Message)]
pub(super) struct BlockHeader {
    #[prost(uint32, tag = "1")]
    pub sources: u32,
    #[prost(uint32, tag = "2")]
    pub kernels: u32,
    #[prost(message, tag = "4")]
    pub strings: Option<StringTable>,
    #[prost(uint64, tag = "5")]
    pub payload_size: u64,
    #[prost(message, required, tag = "6")]
    pub process: Process,
    #[prost(uint32, tag = "7")]
    pub ranges: u32,
    #[prost(uint32, tag = "8")]
    pub command_lists: u32,
    #[prost(uint32, tag = "9")]
    pub graphs: u32,
}

#[derive(Message, Clone, PartialEq, Eq, Hash)]
pub(super) struct Process {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    #[prost(bytes, tag = "2")]
    pub host: Vec<u8>,
    #[prost(bytes, tag = "3")]
    pub program: Vec<u8>,
}

#[derive(Message)]
pub(super) struct StringTable {
    #[prost(bytes, repeated, tag = "1")]
    pub strings: Vec<Vec<u8>>,
}

/// A cubin and its imported source. A later message with the same reference and no cubin adds to it.
#[derive(Message)]
pub(super) struct SourceData {
    #[prost(uint64, tag = "1")]
    pub reference: u64,
    #[prost(bytes = "bytes", tag = "4")]
    pub cubin: Bytes,
    #[prost(message, required, tag = "8")]
    pub imported: ImportedFiles,
    #[prost(message, required, tag = "9")]
    pub placements: Placements,
}

#[derive(Message)]
pub(super) struct ImportedFiles {
    #[prost(message, repeated, tag = "1")]
    pub files: Vec<ImportedFile>,
}

#[derive(Message)]
pub(super) struct ImportedFile {
    #[prost(bytes, tag = "1")]
    pub path: Vec<u8>,
    #[prost(bytes, tag = "2")]
    pub content: Vec<u8>,
}

#[derive(Message)]
pub(super) struct Placements {
    #[prost(message, repeated, tag = "1")]
    pub functions: Vec<PlacedSymbol>,
    #[prost(message, repeated, tag = "2")]
    pub objects: Vec<PlacedSymbol>,
}

/// Where the driver put a function that was profiled or called, or a variable.
#[derive(Message)]
pub(crate) struct PlacedSymbol {
    /// As the results have it. After a repair, the cubin can have another name for it.
    #[prost(bytes, tag = "1")]
    pub name: Vec<u8>,
    #[prost(uint64, tag = "2")]
    pub address: u64,
    /// The index in the cubin's symbol table.
    #[prost(uint32, optional, tag = "3")]
    pub symbol: Option<u32>,
}

#[derive(Message)]
pub(super) struct Metric {
    #[prost(uint32, tag = "1")]
    pub name: u32,
    #[prost(message, required, tag = "2")]
    pub value: MetricValue,
    #[prost(message, repeated, tag = "3")]
    pub instances: Vec<MetricInstance>,
}

/// For a metric of single instructions, `id` is the instruction's address.
#[derive(Message)]
pub(super) struct MetricInstance {
    #[prost(message, required, tag = "1")]
    pub id: MetricValue,
    #[prost(message, required, tag = "2")]
    pub value: MetricValue,
}

#[derive(Message)]
pub(super) struct MetricValue {
    #[prost(uint32, optional, tag = "4")]
    short: Option<u32>,
    #[prost(uint64, optional, tag = "5")]
    long: Option<u64>,
}

impl MetricValue {
    pub(super) fn number(&self) -> Option<u64> {
        self.long.or(self.short.map(u64::from))
    }
}
