//! Reads packages, container images and compressed files, with nothing unpacked to disk.

use super::item::Item;
use super::{Loaded, binaries, opaque, survey};
use crate::base::{Error, FOUND_ARCHIVE_BYTES, Result, STREAM_PIECE_BYTES, Skip, file_name};
use crate::binaries::package::{self, Allowance, Compression, Layers, Visitor, Walker};
use crate::binaries::{self as readers, FileContents, Packaged};
use crate::builds;
use crate::gpu::libraries::is_in_toolkit;
use regex::regex;
use std::io::Read;
use std::path::Path;

struct PackageVisitor<'c, 'l> {
    path: &'c Path,
    loaded: &'c Loaded<'l>,
    /// The name of the package, if the user named it.
    publisher: Option<String>,
    /// What was found in each member, by its full name.
    found: Vec<(String, Result<FileContents, Skip>)>,
}

pub(super) fn read(item: &Item, loaded: &mut Loaded) -> Result<()> {
    if !item.is_named && !is_worth_reading(item.path, loaded) {
        return opaque::read_archive(item, loaded);
    }
    let head = if item.is_named {
        item.taken.to_vec()
    } else {
        item.head()?
    };
    let allowance = Allowance::for_package();
    if package::needs_seeking(&head) {
        return item.read_bytes(loaded, |bytes, loaded| {
            let is_metadata = |name: &String| regex!(r"^[^/]+\.dist-info/WHEEL$").is_match(name);
            let wheel = package::zip_names(bytes).into_iter().find(is_metadata);
            collect(item, wheel, loaded, &allowance, |walker| {
                walker.bytes(bytes)
            })
        })?;
    }
    let mut stream: Box<dyn Read> = Box::new(allowance.earning(item.stream()?));
    if let Some(compression) = Compression::of(&head) {
        stream = Box::new(allowance.spending(compression.open(stream)?));
    }
    let head = package::head_of(&mut stream)?;
    let mut stream = head.as_slice().chain(stream);
    if readers::is_report(&head) {
        // A file is opened again, so that a large report is never in memory.
        if !item.is_stream() {
            return binaries::read(item, loaded);
        }
        binaries::add(item.path, &package::whole(&mut stream)?, None, loaded);
        return Ok(());
    }
    if item.is_named && !head.contains(&0) && !readers::may_hold_device_code(&head) {
        let folder = loaded.loader.folder_of(item.path);
        let context = loaded.loader.context();
        return loaded.add(builds::systems::log::read(
            item.path, stream, folder, context,
        ));
    }
    collect(item, None, loaded, &allowance, |walker| {
        walker.stream(stream)
    })
}

/// In a folder, most compressed files are data.
fn is_worth_reading(path: &Path, loaded: &Loaded) -> bool {
    let name = path.to_string_lossy();
    let is_archive = regex!(r"\.(zip|tar|tgz|txz|tzst|tbz2?|(tar|cubin|fatbin|ptx|so|o|a)\.\w+)$")
        .is_match(&name);
    name.ends_with(".whl")
        || survey::is_own(path, loaded)
            && (regex!(r"\.(conda|deb)$").is_match(&name) || is_archive && is_small_archive(path))
}

fn is_small_archive(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.len() <= FOUND_ARCHIVE_BYTES)
}

fn collect(
    item: &Item,
    name: Option<String>,
    loaded: &mut Loaded,
    allowance: &Allowance,
    walk: impl FnOnce(&mut Walker) -> Result<()>,
) -> Result<()> {
    let path = item.path;
    let mut publisher = None;
    if item.is_named {
        publisher = name.or_else(|| Some(file_name(path.to_str()?).to_owned()));
    }
    let mut collector = PackageVisitor {
        path,
        loaded,
        publisher,
        found: Vec::new(),
    };
    let mut walker = Walker::new(&mut collector, allowance);
    let (result, layers): (_, Layers) = (walk(&mut walker), walker.layers);
    for (entry, found) in collector.found {
        let Some(name) = layers.visible(&entry) else {
            continue;
        };
        let full = |inner: &Option<String>| {
            let parts = [name]
                .into_iter()
                .chain(inner.as_deref())
                .filter(|part| !part.is_empty());
            Some(parts.collect::<Vec<_>>().join("/")).filter(|full| !full.is_empty())
        };
        let reading = match found {
            Ok(reading) => reading,
            Err(why) => {
                loaded.coverage.skip(path.join(name), why);
                continue;
            }
        };
        for (object, error) in reading.faults {
            loaded
                .coverage
                .cannot_check(error.in_member(full(&object).as_deref()).in_file(path));
        }
        for mut binary in reading.binaries {
            binary.member = full(&binary.member);
            loaded.input.binaries.push(binary);
        }
    }
    result
}

impl Visitor for PackageVisitor<'_, '_> {
    fn wants(&mut self, name: &str) -> bool {
        let is_toolkit = is_in_toolkit(name)
            && self
                .publisher
                .as_ref()
                .is_none_or(|own| !own.ends_with(".deb"));
        let why = if is_toolkit {
            Some((toolkit_of(name), Skip::Toolkit))
        } else {
            binaries::bundled(Path::new(name), self.publisher.as_deref(), self.loaded)
                .map(|why| (name, why))
        };
        let is_new =
            |(name, _): &(&str, Skip)| self.found.last().is_none_or(|(last, _)| last != name);
        let entry = why
            .filter(is_new)
            .map(|(name, why)| (name.to_owned(), Err(why)));
        self.found.extend(entry);
        why.is_none()
    }

    fn binary(&mut self, name: &str, head: &[u8], content: &mut dyn Read) -> Result<()> {
        let gpus = self.loaded.loader.settings.deciding_gpus();
        let mut bytes = Vec::new();
        content
            .take(STREAM_PIECE_BYTES as u64)
            .read_to_end(&mut bytes)
            .map_err(Error::damaged)?;
        // Only a file that holds other code too is certain to have a header for each image.
        let is_streamed = bytes.len() == STREAM_PIECE_BYTES
            && readers::is_binary(head)
            && !readers::is_cubin(head);
        let mut reading = if is_streamed {
            readers::read_stream(self.path, std::mem::take(&mut bytes), content, gpus)?
        } else {
            bytes.append(&mut package::whole(content)?);
            readers::read(self.path, &bytes, gpus)
        };
        if !std::mem::take(&mut reading.thin_members).is_empty() {
            return Err(Error::unsupported(
                "this is a thin archive, and its object files are not in the package",
            ));
        }
        for binary in &mut reading.binaries {
            binaries::describe(
                binary,
                Path::new(name),
                if is_streamed { head } else { &bytes },
            );
            binary.packaged = Some(Packaged {
                entry: name.to_owned(),
                object: binary.member.clone(),
                is_streamed,
            });
        }
        if reading.binaries.len() + reading.faults.len() > 0 {
            self.found.push((name.to_owned(), Ok(reading)));
        }
        Ok(())
    }

    fn other(&mut self, name: &str, head: &[u8]) {
        if opaque::is_device_ir(head) {
            self.fault(name, opaque::unread_ir());
        } else if opaque::is_archive(head) {
            self.found.push((name.to_owned(), Err(Skip::Archive)));
        }
    }

    fn fault(&mut self, name: &str, error: Error) {
        let faults = vec![(None, error)];
        self.found.push((
            name.to_owned(),
            Ok(FileContents {
                faults,
                ..FileContents::default()
            }),
        ));
    }
}

fn toolkit_of(member: &str) -> &str {
    let mut ends = member.match_indices('/').map(|(at, _)| &member[..=at]);
    ends.find(|folder| is_in_toolkit(folder))
        .map_or(member, |folder| folder.trim_end_matches('/'))
}
