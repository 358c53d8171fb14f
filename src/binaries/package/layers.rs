//! Decides which files of a container image's layers are in the image, as `docker save` and OCI
//! archives describe it.

use rustc_hash::FxHashMap;
use serde_json::Value;
use std::io::Read;

/// A manifest lists at most 128 layers, and an image has few manifests.
const MANIFEST_BYTES: u64 = 256 << 10;
const MOST_MANIFESTS: usize = 256;

#[derive(Default)]
pub(crate) struct Layers {
    /// The paths in each archive inside the outer one, and whether each is a folder.
    paths: FxHashMap<String, FxHashMap<Box<str>, bool>>,
    /// The layers of each image, lowest first.
    images: Vec<Vec<String>>,
    /// The other names of each member that has hard links.
    links: FxHashMap<String, Vec<String>>,
}

impl Layers {
    pub(super) fn is_layer(name: &str) -> bool {
        regex::regex!(r"^(blobs/|[0-9a-f]{64}(/layer)?\.tar$)").is_match(name)
    }

    pub(super) fn may_be_described_by(name: &str, head: &[u8]) -> bool {
        (name == "manifest.json" || name.starts_with("blobs/"))
            && matches!(head.first(), Some(b'[' | b'{'))
    }

    pub(super) fn describe(&mut self, name: &str, stream: &mut dyn Read) {
        let file: Value = serde_json::from_reader(stream.take(MANIFEST_BYTES)).unwrap_or_default();
        let names = |list: &Value, name: fn(&Value) -> Option<String>| {
            list.as_array()?
                .iter()
                .map(name)
                .collect::<Option<Vec<_>>>()
        };
        let images = match file.as_array() {
            Some(images) if name == "manifest.json" => images.as_slice(),
            _ => &[],
        };
        let of_docker = images
            .iter()
            .filter_map(|image| names(&image["Layers"], |path| Some(path.as_str()?.to_owned())));
        let of_oci = names(&file["layers"], |layer| {
            Some(format!(
                "blobs/{}",
                layer["digest"].as_str()?.replace(':', "/")
            ))
        });
        let room = MOST_MANIFESTS - self.images.len();
        self.images.extend(of_docker.chain(of_oci).take(room));
    }

    pub(super) fn add(&mut self, layer: &str, path: &str, is_folder: bool) {
        if layer.starts_with("blobs/") || layer.contains(".tar") {
            self.paths
                .entry(layer.to_owned())
                .or_default()
                .insert(path.into(), is_folder);
        }
    }

    pub(super) fn add_link(&mut self, target: String, name: String) {
        self.links.entry(target).or_default().push(name);
    }

    /// The path of a member in the image, or its own name if it is in no layer. `None` if every
    /// image deletes or replaces it under all of its names.
    pub(crate) fn visible<'n>(&'n self, name: &'n str) -> Option<&'n str> {
        let others = self
            .links
            .get(name)
            .into_iter()
            .flatten()
            .map(String::as_str);
        [name]
            .into_iter()
            .chain(others)
            .find_map(|name| self.surviving(name))
    }

    fn surviving<'n>(&self, name: &'n str) -> Option<&'n str> {
        let mut places = self
            .images
            .iter()
            .filter_map(|layers| {
                let inside = |layer: &String| name.strip_prefix(layer.as_str())?.strip_prefix('/');
                let at = layers.iter().rposition(|layer| inside(layer).is_some())?;
                Some((inside(&layers[at])?, &layers[at + 1..]))
            })
            .peekable();
        if places.peek().is_none() {
            return Some(name);
        }
        let survives =
            |(path, later): &(&str, &[String])| !later.iter().any(|layer| self.hides(layer, path));
        places.find(survives).map(|(path, _)| path)
    }

    fn hides(&self, layer: &str, path: &str) -> bool {
        let Some(paths) = self.paths.get(layer) else {
            return false;
        };
        let mut ends = path
            .match_indices('/')
            .map(|(at, _)| at)
            .chain([path.len()]);
        ends.any(|end| {
            let own = &path[..end];
            let (folder, name) = own.split_at(own.rfind('/').map_or(0, |at| at + 1));
            let is_marked = |mark: &str| paths.contains_key(format!("{folder}.wh.{mark}").as_str());
            is_marked(name)
                || is_marked(".wh..opq")
                || paths
                    .get(own)
                    .is_some_and(|is_folder| !is_folder || end == path.len())
        })
    }
}
